// The functions that `binary`, `eltwise` and `activation` compute.
#ifndef GPUPRIM_ENUMS_TD
#define GPUPRIM_ENUMS_TD

include "mlir/IR/EnumAttr.td"

def GPUPrim_ActivationKind : I32EnumAttr<"ActivationKind",
    "an elementwise function", [
      I32EnumAttrCase<"Relu", 0, "relu">,
      I32EnumAttrCase<"Elu", 1, "elu">,
      I32EnumAttrCase<"SoftRelu", 2, "soft_relu">,
      I32EnumAttrCase<"Logistic", 3, "logistic">,
      I32EnumAttrCase<"HardSigmoid", 4, "hardsigmoid">,
      I32EnumAttrCase<"HardSwish", 5, "hardswish">,
      I32EnumAttrCase<"GeluErf", 6, "gelu_erf">,
      I32EnumAttrCase<"GeluTanh", 7, "gelu_tanh">,
      I32EnumAttrCase<"Mish", 8, "mish">,
      I32EnumAttrCase<"Swish", 9, "swish">,
      I32EnumAttrCase<"Linear", 10, "linear">,
      I32EnumAttrCase<"Clip", 11, "clip">,
      I32EnumAttrCase<"ClipV2", 12, "clip_v2">,
      I32EnumAttrCase<"Pow", 13, "pow">,
      I32EnumAttrCase<"Round", 14, "round">,
      I32EnumAttrCase<"Abs", 15, "abs">,
      I32EnumAttrCase<"Square", 16, "square">,
      I32EnumAttrCase<"Sqrt", 17, "sqrt">,
      I32EnumAttrCase<"Exp", 18, "exp">,
      I32EnumAttrCase<"Log", 19, "log">,
      I32EnumAttrCase<"Tanh", 20, "tanh">]> {
  let cppNamespace = "::mlir::gpuprim";
}

def GPUPrim_BinaryKind : I32EnumAttr<"BinaryKind", "a binary algorithm", [
      I32EnumAttrCase<"Add", 0, "add">,
      I32EnumAttrCase<"Sub", 1, "sub">,
      I32EnumAttrCase<"Mul", 2, "mul">,
      I32EnumAttrCase<"Div", 3, "div">,
      I32EnumAttrCase<"Min", 4, "min">,
      I32EnumAttrCase<"Max", 5, "max">,
      I32EnumAttrCase<"Ge", 6, "ge">,
      I32EnumAttrCase<"Gt", 7, "gt">,
      I32EnumAttrCase<"Le", 8, "le">,
      I32EnumAttrCase<"Lt", 9, "lt">,
      I32EnumAttrCase<"Eq", 10, "eq">,
      I32EnumAttrCase<"Ne", 11, "ne">,
      I32EnumAttrCase<"Select", 12, "select">]> {
  let cppNamespace = "::mlir::gpuprim";
}

#endif // GPUPRIM_ENUMS_TD
