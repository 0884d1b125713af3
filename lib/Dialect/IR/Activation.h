// The rule that `eltwise` and `activation` share.
#pragma once

#include "gpuprim/Dialect/IR/Enums.h"

namespace mlir::gpuprim {

/// Checks that `alpha` and `beta` suit the function that `op` computes.
template <typename Op>
LogicalResult verifyActivation(Op op) {
  float alpha = op.getAlpha().convertToFloat();
  float beta = op.getBeta().convertToFloat();
  bool isClip = op.getKind() == ActivationKind::Clip ||
                op.getKind() == ActivationKind::ClipV2;
  if (isClip && !(alpha <= beta))
    return op.emitOpError("needs alpha <= beta to clip, but alpha is ")
           << alpha << " and beta is " << beta;
  return success();
}

} // namespace mlir::gpuprim
