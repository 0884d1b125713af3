// Expressions over run-time sizes, as arithmetic on the host.
#pragma once

#include "gpuprim/Dialect/IR/EqualSizes.h"
#include "gpuprim/Layout/IndexExpr.h"

#include "mlir/IR/Builders.h"

#include "llvm/ADT/MapVector.h"

#include <unordered_map>

namespace mlir::gpuprim {

using ::gpuprim::IndexExpr;

/// A kernel argument that the host computes.
struct HostScalar {
  enum class Kind : uint8_t {
    Wide,
    /// The low 32 bits.
    Narrow,
    /// For x below 2^31, x / value is the high word of 2x * multiplier, shifted
    /// right.
    DivisorMultiplier,
    DivisorShift
  };

  IndexExpr value;
  Kind kind;

  bool operator==(const HostScalar &) const = default;
};

class HostIndex {
public:
  HostIndex(ImplicitLocOpBuilder &builder, const EqualSizes &equalSizes)
      : builder(builder), equalSizes(equalSizes) {}

  /// The symbol that stands for `value`, which is at least `lowest` whenever a
  /// kernel runs. A constant stands for itself.
  IndexExpr getSymbol(Value value, int64_t lowest);

  /// An op may run when a size that the one before needed is 0.
  void forgetBounds() { bounds.clear(); }

  Value emit(const IndexExpr &expr);
  Value emitCondition(const IndexExpr &condition);
  /// Makes the launch fail with `message` unless `condition` holds.
  void require(const IndexExpr &condition, const Twine &message);
  Value emitScalar(const HostScalar &scalar);

private:
  Value emitAtom(const ::gpuprim::Atom &atom);
  Value emitDivisor(const IndexExpr &divisor);
  Value emitQuotient(const ::gpuprim::Atom &division);
  Value truncate(Value value);

  ImplicitLocOpBuilder &builder;
  const EqualSizes &equalSizes;
  /// In the order of their ids.
  llvm::MapVector<std::pair<Value, int64_t>, IndexExpr> symbols;
  DenseMap<Value, int64_t> bounds;
  std::unordered_map<IndexExpr, Value> emitted;
};

} // namespace mlir::gpuprim
