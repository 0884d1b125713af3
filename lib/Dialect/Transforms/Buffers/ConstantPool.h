// Lays out a function's constant tensors in one run of bytes.
#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::gpuprim {

struct ConstantPool {
  std::vector<char> bytes;
  /// Where each constant starts. Each is aligned as an argument would be.
  SmallVector<int64_t> offsets;
};

/// Each constant lists its values in logical order, and is stored in its layout
/// with zeros for padding and with its compensation.
FailureOr<ConstantPool>
buildConstantPool(ArrayRef<arith::ConstantOp> constants);

} // namespace mlir::gpuprim
