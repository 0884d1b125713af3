// Translates index arithmetic to a bundle's expression nodes.
#include "NodeTable.h"

#include "gpuprim/Dialect/IR/HostOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::gpuprim;
using ::gpuprim::bundle::Node;
using ::gpuprim::bundle::Opcode;

static std::optional<Opcode> getOpcode(arith::CmpIPredicate predicate) {
  switch (predicate) {
  case arith::CmpIPredicate::eq:
    return Opcode::Eq;
  case arith::CmpIPredicate::ne:
    return Opcode::Ne;
  case arith::CmpIPredicate::slt:
    return Opcode::Lt;
  case arith::CmpIPredicate::sle:
    return Opcode::Le;
  case arith::CmpIPredicate::sgt:
    return Opcode::Gt;
  case arith::CmpIPredicate::sge:
    return Opcode::Ge;
  default:
    return std::nullopt;
  }
}

/// Nodes have 64 bits, so they compute only what has that width.
static bool isWide(Value value) {
  return value.getType().isIndex() || value.getType().isSignlessInteger(64);
}

static std::optional<Opcode> getOpcode(Operation *op) {
  using Cases = TypeSwitch<Operation *, std::optional<Opcode>>;
  std::optional<Opcode> anyWidth =
      Cases(op)
          .Case([](arith::AndIOp) { return Opcode::And; })
          .Case([](arith::OrIOp) { return Opcode::Or; })
          .Case([](arith::XOrIOp) { return Opcode::Xor; })
          .Case([](arith::SelectOp) { return Opcode::Select; })
          .Default(std::nullopt);
  if (anyWidth || !llvm::all_of(op->getOperands(), isWide))
    return anyWidth;
  return Cases(op)
      .Case([](arith::AddIOp) { return Opcode::Add; })
      .Case([](arith::SubIOp) { return Opcode::Sub; })
      .Case([](arith::MulIOp) { return Opcode::Mul; })
      .Case([](arith::DivSIOp) { return Opcode::Div; })
      .Case([](arith::RemSIOp) { return Opcode::Rem; })
      .Case([](arith::CeilDivSIOp) { return Opcode::CeilDiv; })
      .Case([](arith::MinSIOp) { return Opcode::Min; })
      .Case([](arith::MaxSIOp) { return Opcode::Max; })
      .Case([](arith::ShLIOp) { return Opcode::Shl; })
      .Case([](math::CountLeadingZerosOp) { return Opcode::Ctlz; })
      .Case([](arith::CmpIOp compare) {
        return getOpcode(compare.getPredicate());
      })
      .Default(std::nullopt);
}

uint32_t NodeTable::intern(const Node &node) {
  auto [entry, isNew] = indices.try_emplace(
      {node.opcode(), node.a(), node.b(), node.c(), node.value()},
      nodes.size());
  if (isNew)
    nodes.push_back(node);
  return entry->second;
}

uint32_t NodeTable::addConstant(int64_t value) {
  return intern({Opcode::Constant, 0, 0, 0, value});
}

uint32_t NodeTable::add(Opcode opcode, uint32_t a, uint32_t b, uint32_t c) {
  return intern({opcode, a, b, c, 0});
}

LogicalResult NodeTable::translate(Operation *op) {
  if (APInt value;
      op->getNumResults() == 1 && op->getResult(0).getType().isIntOrIndex() &&
      matchPattern(op, m_ConstantInt(&value)) && value.getBitWidth() <= 64) {
    bind(op->getResult(0),
         addConstant(value.getBitWidth() == 1 ? int64_t{value.isOne()}
                                              : value.getSExtValue()));
    return success();
  }

  bool hasNodes = llvm::all_of(
      op->getOperands(), [&](Value operand) { return contains(operand); });
  // The runtime checks that a kernel's 32-bit scalar fits.
  if (hasNodes && isa<arith::IndexCastOp>(op) && isWide(op->getOperand(0)) &&
      (isWide(op->getResult(0)) ||
       llvm::all_of(op->getUsers(), llvm::IsaPred<LaunchOp>))) {
    bind(op->getResult(0), lookup(op->getOperand(0)));
    return success();
  }

  std::optional<Opcode> opcode = getOpcode(op);
  if (!hasNodes || !opcode)
    return op->emitOpError("cannot go in a bundle, whose sizes and checks are "
                           "signed arithmetic on index values");
  std::array<uint32_t, 3> operands = {};
  for (auto [node, operand] : llvm::zip(operands, op->getOperands()))
    node = lookup(operand);
  bind(op->getResult(0), add(*opcode, operands[0], operands[1], operands[2]));
  return success();
}
