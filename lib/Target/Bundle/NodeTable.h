// Translates index arithmetic to a bundle's expression nodes.
#pragma once

#include "gpuprim/Bundle/Bundle.h"

#include "mlir/IR/Operation.h"

#include <map>

namespace mlir::gpuprim {

/// Holds each distinct node once. A node's operands come before it.
class NodeTable {
public:
  using Opcode = ::gpuprim::bundle::Opcode;

  uint32_t addConstant(int64_t value);
  uint32_t add(Opcode opcode, uint32_t a, uint32_t b = 0, uint32_t c = 0);

  void bind(Value value, uint32_t node) { bound[value] = node; }
  bool contains(Value value) const { return bound.contains(value); }
  uint32_t lookup(Value value) const { return bound.at(value); }

  /// Binds the result of `op`, whose operands are bound, or reports that no
  /// node means the same.
  LogicalResult translate(Operation *op);

  std::vector<::gpuprim::bundle::Node> takeNodes() { return std::move(nodes); }

private:
  uint32_t intern(const ::gpuprim::bundle::Node &node);

  std::vector<::gpuprim::bundle::Node> nodes;
  std::map<std::tuple<Opcode, uint32_t, uint32_t, uint32_t, int64_t>, uint32_t>
      indices;
  DenseMap<Value, uint32_t> bound;
};

} // namespace mlir::gpuprim
