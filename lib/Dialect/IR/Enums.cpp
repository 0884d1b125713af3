// The names of the elementwise functions, and the rules for their parameters.
#include "gpuprim/Dialect/IR/Enums.h"

#include "gpuprim/Dialect/IR/Enums.cpp.inc"

mlir::LogicalResult mlir::gpuprim::verifyActivation(Operation *op,
                                                    ActivationKind kind,
                                                    float alpha, float beta) {
  bool isClip = kind == ActivationKind::Clip || kind == ActivationKind::ClipV2;
  if (isClip && !(alpha <= beta))
    return op->emitOpError("needs alpha <= beta to clip, but alpha is ")
           << alpha << " and beta is " << beta;
  return success();
}
