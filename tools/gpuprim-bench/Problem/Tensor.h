// A tensor of a problem, and where each of its elements lives.
#pragma once

#include "Problem/DataType.h"
#include "Problem/Tag.h"

#include <optional>
#include <span>

namespace gpuprim::bench {

using Dims = std::vector<int64_t>;

/// Bit d stands for dim d.
using Mask = uint32_t;

inline bool hasDim(Mask mask, size_t dim) { return ((mask >> dim) & 1U) != 0; }

int64_t getVolume(const Dims &dims);

enum class CompensationKind : uint8_t { S8S8, ZeroPoint, Rnn };

/// Sums of the stored values over the dims outside `mask`, kept after the data.
struct Compensation {
  CompensationKind kind;
  Mask mask;
};

/// What a problem says about a tensor's place in its buffer.
struct Placement {
  Tag tag;
  /// Empty, or one for each dim, in place of the tag's order.
  Dims strides;
  /// In elements. A tensor with an offset is a view, which owns no padding.
  std::optional<int64_t> offset;
  std::vector<Compensation> compensations;
};

struct Tensor {
  DataType type = DataType::F32;
  Dims dims;
  Placement placement;
  /// The step of each dim's outer index, in elements.
  Dims strides;
  /// The dims that the compiled function learns only when it runs.
  Mask runtimeDims = 0;

  /// The error is the rule that the tensor would break.
  static Result<Tensor> create(DataType type, Dims dims, Placement placement);

  size_t getRank() const { return dims.size(); }
  int64_t getOuterExtent(size_t dim) const;
  int64_t getPaddedExtent(size_t dim) const;
  Dims getPaddedDims() const;
  /// Replaces indices along `dim` by their shares of an offset. An element's
  /// offset is `getOrigin()` plus its shares.
  void mapToOffsets(size_t dim, std::span<int64_t> indices) const;
  int64_t getOrigin() const { return placement.offset.value_or(0); }
  bool isView() const { return placement.offset.has_value(); }
  /// Whether the buffer holds elements that are not this tensor's to write.
  bool hasGaps() const;

  /// The extents of compensation `index`: the padded ones in its mask, else 1.
  Dims getCompensationDims(size_t index) const;
  /// Where compensation `index` starts. One past the last gives the end.
  int64_t getCompensationByte(size_t index) const;
  /// The bytes up to the end of the data, and those of the whole buffer.
  int64_t getDataBytes() const;
  int64_t getBufferBytes() const;
  /// The bytes that one pass over the tensor moves, padding included.
  int64_t getUsefulBytes() const;

  /// Whether both have the same type and dims, and each element at one place.
  bool isSameAs(const Tensor &other) const;
};

} // namespace gpuprim::bench
