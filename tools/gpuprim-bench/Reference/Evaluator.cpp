// The primitives' formulas, in f32 and in oneDNN's order.

#include "Reference/Evaluator.h"

#include "Reference/Scalar.h"

#include <algorithm>

namespace gpuprim::bench {

/// Replaces indices of dst by those of `operand` that they read.
void Evaluator::mapToOperand(const Operand &operand, size_t dim,
                             std::span<int64_t> indices) const {
  if (problem.driver == Driver::Shuffle && std::cmp_equal(dim, problem.axis)) {
    int64_t size = problem.groupSize;
    int64_t count = testCase.dst.dims[dim] / size;
    if (problem.isBackward)
      std::swap(size, count);
    for (int64_t &index : indices)
      index = (index % count * size) + (index / count);
  } else if (operand.tensor.dims[dim] == 1) {
    std::ranges::fill(indices, 0);
  } else if (!operand.groups.empty()) {
    for (int64_t &index : indices)
      index /= operand.groups[dim];
  }
}

void Evaluator::gather(size_t position) {
  const Operand &operand = testCase.operands[position];
  const Tensor &tensor = operand.tensor;
  computeOffsets(
      tile, tensor.getOrigin(),
      [&](size_t dim, std::span<int64_t> indices) {
        mapToOperand(operand, dim, indices);
        tensor.mapToOffsets(dim, indices);
      },
      offsets);
  inputs[position].gather(tensor.type, offsets, codes);
}

void Evaluator::load(size_t position, std::vector<float> &loaded,
                     std::optional<DataType> readAs) {
  const Tensor &tensor = testCase.operands[position].tensor;
  DataType type = readAs.value_or(tensor.type);
  if (getVolume(tensor.dims) == 1) {
    Code code = inputs[position].load(type, tensor.getOrigin());
    loaded.assign(codes.size(), decode(type, code));
    return;
  }
  gather(position);
  loaded.resize(codes.size());
  decode(type, codes, loaded);
}

/// Does nothing if the case has no such operand.
void Evaluator::combine(std::vector<float> &lhs, BinaryAlgorithm algorithm,
                        Role role, size_t index) {
  if (std::optional<size_t> position = testCase.find(role, index)) {
    load(*position, modifier);
    applyBinary(algorithm, lhs, modifier);
  }
}

void Evaluator::select(const std::vector<float> &otherwise, Role condition,
                       size_t index) {
  load(*testCase.find(condition, index), modifier);
  for (size_t element = 0; element < values.size(); ++element)
    if (modifier[element] == 0)
      values[element] = otherwise[element];
}

void Evaluator::computeSum() {
  for (size_t source = 0; source < problem.getSourceCount(); ++source) {
    load(source, term);
    for (float &value : term)
      value *= problem.sumScales[source % problem.sumScales.size()];
    if (source == 0)
      std::swap(values, term);
    else
      applyBinary(BinaryAlgorithm::Add, values, term);
  }
}

void Evaluator::computePrimitive() {
  if (problem.driver == Driver::Sum)
    return computeSum();
  load(0, values);
  combine(values, BinaryAlgorithm::Sub, Role::SrcZeroPoint);
  combine(values, BinaryAlgorithm::Mul, Role::SrcScale);
  if (problem.driver != Driver::Binary)
    return;
  load(1, term);
  combine(term, BinaryAlgorithm::Mul, Role::SrcScale, 1);
  if (problem.algorithm == BinaryAlgorithm::Select)
    select(term, Role::SelectCondition, 0);
  else
    applyBinary(problem.algorithm, values, term);
}

void Evaluator::applyPostOp(size_t index) {
  const PostOp &postOp = problem.postOps[index];
  switch (postOp.kind) {
  case PostOp::Kind::Sum:
    load(*testCase.tied, term, postOp.type);
    for (float &old : term)
      old = postOp.scale * (old - static_cast<float>(postOp.zeroPoint));
    return applyBinary(BinaryAlgorithm::Add, values, term);
  case PostOp::Kind::Eltwise:
    for (float &value : values)
      value = postOp.scale *
              activate(postOp.activation, value, postOp.alpha, postOp.beta);
    return;
  case PostOp::Kind::Prelu:
    load(*testCase.find(Role::PostOpOperand, index), term);
    for (size_t element = 0; element < values.size(); ++element)
      values[element] =
          activate(Activation::Relu, values[element], term[element], 0);
    return;
  case PostOp::Kind::Binary:
    load(*testCase.find(Role::PostOpOperand, index), term);
    if (postOp.algorithm == BinaryAlgorithm::Select)
      return select(term, Role::PostOpCondition, index);
    return applyBinary(postOp.algorithm, values, term);
  }
}

void Evaluator::applyDstQuantization() {
  if (std::optional<size_t> scale = testCase.find(Role::DstScale)) {
    load(*scale, modifier);
    for (size_t element = 0; element < values.size(); ++element)
      values[element] *= 1 / modifier[element];
  }
  combine(values, BinaryAlgorithm::Add, Role::DstZeroPoint);
}

void Evaluator::applyFp8Rounding() {
  const Tensor &dst = testCase.dst;
  if (problem.saturate) {
    float largest = getFp8Limits(dst.type).largest;
    for (float &value : values)
      value = std::clamp(value, -largest, largest);
  }
  if (!problem.stochasticSeed)
    return;
  computePositions(tile, dst.dims, offsets);
  for (size_t element = 0; element < values.size(); ++element)
    values[element] = roundStochastically(
        dst.type, values[element], *problem.stochasticSeed, offsets[element]);
}

std::span<const Code> Evaluator::evaluate(const Box &box) {
  tile = box;
  codes.resize(getVolume(tile.extents));
  if (testCase.isMove()) {
    gather(0);
    return codes;
  }
  computePrimitive();
  for (size_t index = 0; index < problem.postOps.size(); ++index)
    applyPostOp(index);
  applyDstQuantization();
  applyFp8Rounding();
  encode(testCase.dst.type, values, codes);
  return codes;
}

} // namespace gpuprim::bench
