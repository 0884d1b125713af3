// A host's debug information stays out of a kernel, whether it is whole or not.
// RUN: gpuprim-opt %s --gpuprim-pipeline=target=sm_90 -o %t
// RUN: gpuprim-opt %s --strip-debuginfo --gpuprim-pipeline=target=sm_90 | diff %t -

#file = #llvm.di_file<"model.c" in "/source">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file,
                              isOptimized = false, emissionKind = Full>
#whole = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, name = "whole", file = #file,
                             subprogramFlags = Definition>
#partial = #llvm.di_subprogram<id = distinct[2]<>, name = "partial", subprogramFlags = Definition>

func.func @whole(%x: tensor<4xf32>) -> tensor<4xf32> {
  %r = arith.addf %x, %x : tensor<4xf32> loc(fused<#whole>["model.c":1:1])
  return %r : tensor<4xf32>
}

func.func @partial(%x: tensor<4xf32>) -> tensor<4xf32> {
  %r = arith.mulf %x, %x : tensor<4xf32> loc(fused<#partial>["model.c":2:1])
  return %r : tensor<4xf32>
}
