// Where a tensor's elements live in memory, as a value that is independent of
// the tensor's shape. It mirrors oneDNN's blocked memory descriptor.
#pragma once

#include "gpuprim/Layout/Compensation.h"
#include "gpuprim/Support/Result.h"

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprim {

/// An extent, stride or offset known only at run time. MLIR uses this value
/// too. A query whose answer depends on such a number answers kDynamic.
inline constexpr int64_t kDynamic = std::numeric_limits<int64_t>::min();

inline constexpr int kMaxRank = 12;

/// Extents in logical order.
using ShapeRef = std::span<const int64_t>;

/// An inner block: `size` consecutive values of one digit of dim `dim`.
struct InnerBlock {
  int dim = 0;
  int64_t size = 1;

  bool operator==(const InnerBlock &) const = default;
};

/// `aBc4b` on a 2x6x3 tensor splits b into an outer digit of extent 2 and a
/// block of 4, so that b is padded to 8:
///
///   digit    a   b div 4   c   b mod 4
///   extent   2   2         3   4
///   stride   24  12        4   1
///
/// Queries that take a shape require that `verify` accepts it.
struct Layout {
  /// The dims' outer digits, slowest first. Only nominal given `strides`.
  std::vector<int> order;
  /// Slowest first. Together they are dense and innermost.
  std::vector<InnerBlock> blocks;
  /// Of the outer digits, in logical order, in elements. Empty means dense.
  std::vector<int64_t> strides;
  /// In elements. Any offset, even 0, makes the tensor a view.
  std::optional<int64_t> offset;
  /// The trailers, in memory order.
  std::vector<Compensation> compensation;

  static Layout getRowMajor(int rank);

  /// Parses a letter tag (`aBcd16b`) or one of oneDNN's aliases (`nChw16c`).
  static Result<Layout> parseTag(std::string_view tag);

  /// The letter tag of `order` and `blocks`.
  std::string getTag() const;

  /// Compares spellings. `haveSamePlacement` compares meanings.
  bool operator==(const Layout &) const = default;

  /// Checks the rules that hold whatever the shape.
  Status verify() const;

  /// Also checks that a tensor of this shape and element width fits.
  Status verify(ShapeRef shape, int elementBits) const;

  int getRank() const { return static_cast<int>(order.size()); }

  /// A view owns no padding: it neither writes nor assumes zeros there.
  bool isView() const { return offset.has_value(); }

  /// Whether the tag says all: there are no strides, offset or trailers.
  bool isDense() const {
    return strides.empty() && !offset && compensation.empty();
  }

  /// Whether any stride or the offset is kDynamic.
  bool isDynamic() const;

  /// The product of the sizes of one dim's blocks, or of all blocks.
  int64_t getBlockSize(int dim) const;
  int64_t getBlockVolume() const;

  /// The extents of the outer digits, in logical order.
  std::vector<int64_t> getOuterShape(ShapeRef shape) const;

  std::vector<int64_t> getPaddedShape(ShapeRef shape) const;

  /// The strides of the outer digits, in logical order, explicit or not.
  std::vector<int64_t> getStrides(ShapeRef shape) const;

  /// In elements, `offset` included. `index` may lie in the padding.
  int64_t getElementOffset(ShapeRef shape, ShapeRef index) const;

  /// Whether the buffer may hold bytes that the tensor does not own.
  bool mayHaveGaps(ShapeRef shape) const;

  /// Whether some dim longer than 1 has stride 0, as only a source may.
  bool repeatsElements(ShapeRef shape) const;

  /// The size that oneDNN reports: with the trailers, without `offset`, and
  /// with the gap that follows the last row of a strided tensor.
  int64_t getByteSize(ShapeRef shape, int elementBits) const;

  /// The least that a buffer must hold: up to the last byte addressed, with
  /// `offset` and the trailers.
  int64_t getRequiredBytes(ShapeRef shape, int elementBits) const;

  /// The byte at which trailer number `trailer` starts; elements are i8.
  int64_t getTrailerOffset(ShapeRef shape, size_t trailer) const;

  /// The number of entries in trailer number `trailer`.
  int64_t getTrailerLength(ShapeRef shape, size_t trailer) const;

  /// The shape of the row-major tensor with the same bytes: the outer extents
  /// in memory order, then the blocks. A layout that is not dense gives one
  /// dim, which spans the whole buffer.
  std::vector<int64_t> getPhysicalShape(ShapeRef shape) const;
};

/// Whether both layouts give each element the same address at every run-time
/// size. Never true of dynamic strides or offsets, which may turn out unequal.
bool haveSamePlacement(const Layout &lhs, const Layout &rhs, ShapeRef shape);

/// oneDNN's rule for an omitted destination: the order and blocks of `source`,
/// with no gaps, offset or trailers.
Layout inferDestinationLayout(const Layout &source);

/// oneDNN's rule for a sum: as its first blocked source, or else its first.
Layout inferSumLayout(std::span<const Layout> sources);

/// The layout in which oneDNN's GPU RNN takes i8 weights of shape LxDxIxGxO, or
/// LxDxIxO. Its `alignment` is 128 on Xe-HPC and 64 elsewhere.
Result<Layout> getPaddedRNNLayout(ShapeRef shape, int64_t alignment);

std::string_view getName(CompensationKind kind);
std::optional<CompensationKind> findCompensationKind(std::string_view name);

} // namespace gpuprim
