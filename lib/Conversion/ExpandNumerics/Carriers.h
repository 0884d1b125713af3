// A value of a number format that GPUs do not share is held in an integer, its
// carrier, with upper bits of zero.
#pragma once

#include "mlir/IR/Region.h"

namespace mlir::gpuprim {

/// The type that holds `element` after expansion, which may be itself.
Type getCarrier(Type element);

inline bool hasCarrier(Type element) { return getCarrier(element) != element; }

/// Whether `element` is a float that GPUs have, or one with a carrier.
bool isKnownFloat(Type element);

/// Changes the types of the values in `region`, and its constants. Ops that
/// only move values, such as `scf.if` and `vector.insert`, need no more.
void giveCarriers(Region &region);

} // namespace mlir::gpuprim
