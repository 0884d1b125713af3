// The passes that convert to other dialects.
#ifndef GPUPRIM_CONVERSION_PASSES_TD
#define GPUPRIM_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ExpandNumerics : Pass<"gpuprim-expand-numerics", "::mlir::ModuleOp"> {
  let summary = "Writes number formats and functions as code that any GPU runs";
  let description = [{
    In each `gpu.func`, replaces `bf16`, the 8-bit and 4-bit floats and `i4` by
    integers that hold their bits, and their conversions by integer and `f32`
    code. Arithmetic on those types, and on `f16`, is done in `f32` or `i8` and
    narrowed again.

    It also expands `gpuprim.convert`, `gpuprim.stochastic_round`,
    `gpuprim.activation` and the elementary functions of `math`, so that SPIR-V
    and PTX compute by the same steps and need no library. Fast-math flags are
    dropped.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect"];
}

#endif // GPUPRIM_CONVERSION_PASSES_TD
