// Answers questions about a case and its operands.

#include "Problem/Case.h"

#include "Problem/Text.h"

#include <algorithm>

namespace gpuprim::bench {

std::string Operand::getName() const {
  switch (role) {
  case Role::Source:
    return concat("src", index);
  case Role::SelectCondition:
    return "condition";
  case Role::SrcScale:
    return concat("src", index, "_scale");
  case Role::DstScale:
    return "dst_scale";
  case Role::SrcZeroPoint:
    return "src_zero_point";
  case Role::DstZeroPoint:
    return "dst_zero_point";
  case Role::PostOpOperand:
    return concat("post_op", index);
  case Role::PostOpCondition:
    return concat("post_op", index, "_condition");
  case Role::OldDst:
    break;
  }
  return "dst";
}

std::optional<size_t> Case::find(Role role, size_t index) const {
  for (size_t position = 0; position < operands.size(); ++position)
    if (operands[position].role == role && operands[position].index == index)
      return position;
  return std::nullopt;
}

bool Case::hasPostOp(PostOp::Kind kind) const {
  return std::ranges::count(problem.postOps, kind, &PostOp::kind) > 0;
}

bool Case::isMove() const {
  if (problem.driver == Driver::Shuffle)
    return true;
  return problem.driver == Driver::Reorder &&
         problem.srcTypes.front() == dst.type && problem.scales.empty() &&
         problem.zeroPoints.empty() && problem.postOps.empty() &&
         !problem.stochasticSeed && !problem.saturate;
}

bool Case::isApproximate() const {
  return std::ranges::any_of(problem.postOps, [](const PostOp &postOp) {
    return bench::isApproximate(postOp.activation);
  });
}

bool Case::usesType(DataType type) const {
  return dst.type == type ||
         std::ranges::any_of(operands, [&](const Operand &operand) {
           return operand.tensor.type == type;
         });
}

int64_t Case::getUsefulBytes() const {
  int64_t bytes = dst.getUsefulBytes();
  for (const Operand &operand : operands)
    if (!operand.constant &&
        (operand.role != Role::OldDst || hasPostOp(PostOp::Kind::Sum)))
      bytes += operand.tensor.getUsefulBytes();
  return bytes;
}

} // namespace gpuprim::bench
