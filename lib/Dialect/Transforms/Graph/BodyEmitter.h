// Writes the body of one fused op from copies of the bodies of several.
#pragma once

#include "MapComposer.h"

namespace mlir::gpuprim {

class BodyEmitter {
public:
  BodyEmitter(Location loc, const MapComposer &composer)
      : builder(loc), composer(composer) {}

  /// Appends a copy. It reads from memory what no earlier copy has computed.
  void emit(const BodyCopy &copy);

  /// The element that a copy at the root's own index computed for `result`.
  Value getElement(Value result) const;

  /// Replaces `results` by those of a new op before `anchor`.
  FusedOp replace(ArrayRef<OpResult> results, Operation *anchor);

private:
  Value findComputed(const Read &read) const;
  void emitDivision(Operation &op, IRMapping &values, IntegerSet needed);

  FusedBuilder builder;
  const MapComposer &composer;
  DenseMap<Read, Value> computed;
  SmallVector<Location> sources;
};

} // namespace mlir::gpuprim
