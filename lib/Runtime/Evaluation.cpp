// Validates a call's shapes, and computes with them without silent overflow.

#include "Evaluation.h"

#include <algorithm>
#include <bit>

namespace gpuprim::runtime {
namespace {

using bundle::Opcode;
using Fault = Evaluation::Fault;
using Value = Evaluation::Value;

/// Wide enough for the exact result of any operation on two 64-bit values.
using Wide = __int128;

Status validateDims(const bundle::TensorT &type, const Shape &shape) {
  if (shape.dims.empty() && std::ranges::count(type.shape, dynamicDim) == 0)
    return {};
  if (shape.dims.size() != type.shape.size())
    return makeError("expected ", type.shape.size(), " dims, found ",
                     shape.dims.size());
  for (size_t i = 0; i < shape.dims.size(); ++i) {
    if (shape.dims[i] < 0)
      return makeError("dim ", i, " is negative: ", shape.dims[i]);
    if (type.shape[i] != dynamicDim && type.shape[i] != shape.dims[i])
      return makeError("expected dim ", i, " to be ", type.shape[i], ", found ",
                       shape.dims[i]);
  }
  return {};
}

Status validateShape(const bundle::TensorT &type, const Shape &shape) {
  GPUPRIM_TRY(validateDims(type, shape));
  if (!type.dynamicStrides.empty() && shape.strides.size() != type.shape.size())
    return makeError("expected ", type.shape.size(), " strides, found ",
                     shape.strides.size());
  for (uint32_t dim : type.dynamicStrides)
    if (shape.strides[dim] < 0)
      return makeError("stride ", dim, " is negative: ", shape.strides[dim]);
  if (type.dynamicOffset && !shape.offset)
    return makeError("its offset is `?`, but none was given");
  if (type.dynamicOffset && *shape.offset < 0)
    return makeError("its offset is negative: ", *shape.offset);
  return {};
}

Status validateShapes(const bundle::FunctionT &function,
                      std::span<const Shape> shapes) {
  size_t count = function.arguments.size();
  if (!shapes.empty() && shapes.size() != count)
    return makeError("expected ", count, " shapes, found ", shapes.size());
  const Shape none;
  for (size_t i = 0; i < count; ++i) {
    const Shape &shape = shapes.empty() ? none : shapes[i];
    if (Status status = validateShape(*function.arguments[i], shape); !status)
      return makeError("argument ", i, ": ", status.error().message);
  }
  return {};
}

Wide divideRoundingUp(Wide lhs, Wide rhs) {
  bool roundedDown = lhs % rhs != 0 && (lhs < 0) == (rhs < 0);
  return (lhs / rhs) + (roundedDown ? 1 : 0);
}

Wide computeExactly(Opcode opcode, Wide lhs, Wide rhs) {
  switch (opcode) {
  case Opcode::Add:
    return lhs + rhs;
  case Opcode::Sub:
    return lhs - rhs;
  case Opcode::Mul:
    return lhs * rhs;
  case Opcode::Div:
    return lhs / rhs;
  case Opcode::Rem:
    return lhs % rhs;
  case Opcode::CeilDiv:
    return divideRoundingUp(lhs, rhs);
  case Opcode::Min:
    return std::min(lhs, rhs);
  case Opcode::Max:
    return std::max(lhs, rhs);
  case Opcode::Shl:
    return lhs * (Wide{1} << rhs);
  case Opcode::Eq:
    return lhs == rhs;
  case Opcode::Ne:
    return lhs != rhs;
  case Opcode::Lt:
    return lhs < rhs;
  case Opcode::Le:
    return lhs <= rhs;
  case Opcode::Gt:
    return lhs > rhs;
  case Opcode::Ge:
    return lhs >= rhs;
  case Opcode::And:
    return lhs & rhs;
  case Opcode::Or:
    return lhs | rhs;
  default:
    return lhs ^ rhs;
  }
}

Value computeBinary(Opcode opcode, Value lhs, Value rhs) {
  auto isZero = [](Value value) {
    return value.fault == Fault::None && value.number == 0;
  };
  // An empty tensor has no size to overflow, and a false condition shields the
  // conditions that are and-ed with it.
  if ((opcode == Opcode::Mul || opcode == Opcode::And) &&
      (isZero(lhs) || isZero(rhs)))
    return {0};
  if (lhs.fault != Fault::None)
    return lhs;
  if (rhs.fault != Fault::None)
    return rhs;
  if (isZero(rhs) && (opcode == Opcode::Div || opcode == Opcode::Rem ||
                      opcode == Opcode::CeilDiv))
    return {0, Fault::ZeroDivisor};
  if (opcode == Opcode::Shl && (rhs.number < 0 || rhs.number > 63))
    return {0, Fault::Overflow};

  Wide exact = computeExactly(opcode, lhs.number, rhs.number);
  auto number = static_cast<int64_t>(exact);
  return number == exact ? Value{number} : Value{0, Fault::Overflow};
}

} // namespace

Result<Evaluation> Evaluation::create(const bundle::FunctionT &function,
                                      std::span<const Shape> shapes) {
  GPUPRIM_TRY(validateShapes(function, shapes));
  Evaluation evaluation;
  evaluation.values.reserve(function.nodes.size());
  for (const bundle::Node &node : function.nodes)
    evaluation.values.push_back(evaluation.evaluate(node, function, shapes));
  GPUPRIM_TRY(evaluation.runChecks(function));
  return evaluation;
}

Value Evaluation::evaluate(const bundle::Node &node,
                           const bundle::FunctionT &function,
                           std::span<const Shape> shapes) const {
  switch (node.opcode()) {
  case Opcode::Constant:
    return {node.value()};
  case Opcode::Dim: {
    int64_t dim = function.arguments[node.a()]->shape[node.b()];
    return {dim == dynamicDim ? shapes[node.a()].dims[node.b()] : dim};
  }
  case Opcode::Stride:
    return {shapes[node.a()].strides[node.b()]};
  case Opcode::Offset:
    return {*shapes[node.a()].offset};
  case Opcode::Ctlz: {
    Value operand = values[node.a()];
    return {std::countl_zero(static_cast<uint64_t>(operand.number)),
            operand.fault};
  }
  case Opcode::Select: {
    Value condition = values[node.a()];
    if (condition.fault != Fault::None)
      return condition;
    return values[condition.number != 0 ? node.b() : node.c()];
  }
  default:
    return computeBinary(node.opcode(), values[node.a()], values[node.b()]);
  }
}

Status Evaluation::runChecks(const bundle::FunctionT &function) const {
  // A failed check explains more than an overflow does, so look for one first.
  for (const auto &check : function.checks) {
    Value value = values[check->condition];
    if (value.fault == Fault::None && value.number == 0)
      return Error{check->message};
  }
  for (const auto &check : function.checks)
    GPUPRIM_TRY(get(check->condition));
  return {};
}

Result<int64_t> Evaluation::get(uint32_t node) const {
  if (values[node].fault == Fault::Overflow)
    return makeError("the tensors are too large: a size overflows 64 bits");
  if (values[node].fault == Fault::ZeroDivisor)
    return makeError("computing a size divides by zero");
  return values[node].number;
}

Result<int64_t> Evaluation::getSize(uint32_t node) const {
  Result<int64_t> size = get(node);
  if (size && *size < 0)
    return makeError("a size is negative: ", *size);
  return size;
}

Result<int64_t> Evaluation::getGroups(const bundle::LaunchT &launch) const {
  if (launch.guard != -1) {
    Result<int64_t> guard = get(launch.guard);
    if (!guard || *guard == 0)
      return guard;
  }
  return getSize(launch.groups);
}

} // namespace gpuprim::runtime
