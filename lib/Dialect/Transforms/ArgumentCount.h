// Estimates a kernel's arguments before it is planned: its buffers, and the
// scalars that carry their run-time geometry.
#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

#include "llvm/ADT/SmallPtrSet.h"

namespace mlir::gpuprim {

class ArgumentCount {
public:
  /// `map` is how the tensor is read. With none it has the iteration's shape.
  void add(Type tensor, AffineMap map = {});

  size_t get() const { return count; }

private:
  size_t count = 0;
  /// Tensors of one type and shape share what follows from their sizes.
  llvm::SmallPtrSet<Type, 4> sizedLikeIteration;
};

} // namespace mlir::gpuprim
