// Computes the elements of a case's dst, one tile and one stage at a time.
#pragma once

#include "Reference/Inputs.h"
#include "Reference/Tiles.h"

namespace gpuprim::bench {

/// Holds scratch space, so each thread needs its own.
class Evaluator {
public:
  Evaluator(const Case &testCase, const Inputs &inputs)
      : testCase(testCase), problem(testCase.problem), inputs(inputs) {}

  /// Returns the bits of the elements of `box`, until the next call.
  std::span<const Code> evaluate(const Box &box);

  /// An element of the last tile before it was rounded.
  float getUnrounded(size_t position) const {
    return testCase.isMove() ? decode(testCase.dst.type, codes[position])
                             : values[position];
  }

private:
  void mapToOperand(const Operand &operand, size_t dim,
                    std::span<int64_t> indices) const;
  void gather(size_t position);
  void load(size_t position, std::vector<float> &loaded,
            std::optional<DataType> readAs = std::nullopt);
  void combine(std::vector<float> &lhs, BinaryAlgorithm algorithm, Role role,
               size_t index = 0);
  void select(const std::vector<float> &otherwise, Role condition,
              size_t index);

  void computePrimitive();
  void computeSum();
  void applyPostOp(size_t index);
  void applyDstQuantization();
  void applyFp8Rounding();

  const Case &testCase;
  const Problem &problem;
  const Inputs &inputs;
  Box tile;
  std::vector<int64_t> offsets;
  std::vector<Code> codes;
  /// The running result, a second term, and a scale, zero point or condition.
  std::vector<float> values;
  std::vector<float> term;
  std::vector<float> modifier;
};

} // namespace gpuprim::bench
