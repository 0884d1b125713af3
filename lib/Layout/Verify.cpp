// The rules that a layout must obey, alone and with a shape.
#include "gpuprim/Layout/Layout.h"

#include <algorithm>

namespace gpuprim {

namespace {

/// Leaves room to count a tensor's bits and to add its trailers in 64 bits.
constexpr int64_t kMaxElements = int64_t{1} << 56;

/// Sticks at `kMaxElements + 1`, so that one test at the end finds overflow.
int64_t saturatingMul(int64_t lhs, int64_t rhs) {
  return rhs != 0 && lhs > kMaxElements / rhs ? kMaxElements + 1 : lhs * rhs;
}

Status verifyBlocks(const Layout &layout) {
  constexpr size_t kMaxBlocks = 32;
  if (layout.blocks.size() > kMaxBlocks)
    return makeError("a layout has at most ", kMaxBlocks,
                     " blocks, but this one has ", layout.blocks.size());
  int64_t volume = 1;
  for (const InnerBlock &block : layout.blocks) {
    if (block.dim < 0 || block.dim >= layout.getRank())
      return makeError("a block splits dim ", block.dim, ", but the rank is ",
                       layout.getRank());
    if (block.size < 1)
      return makeError("a block's size must be positive, but is ", block.size);
    volume = saturatingMul(volume, block.size);
  }
  if (volume > kMaxElements)
    return makeError("the blocks hold more than 2^56 elements");
  return {};
}

Status verifyStridesAndOffset(const Layout &layout) {
  if (!layout.strides.empty() && layout.strides.size() != layout.order.size())
    return makeError("expected ", layout.getRank(),
                     " strides, one for each dim, but got ",
                     layout.strides.size());
  for (int64_t stride : layout.strides)
    if (stride < 0 && stride != kDynamic)
      return makeError("a stride must not be negative, but is ", stride);
  int64_t offset = layout.offset.value_or(0);
  if (offset < 0 && offset != kDynamic)
    return makeError("the offset must not be negative, but is ", offset);
  return {};
}

Status verifyCompensation(const Layout &layout) {
  const std::vector<Compensation> &trailers = layout.compensation;
  if (!trailers.empty() && (layout.isView() || layout.isDynamic()))
    return makeError("compensation belongs to a whole tensor, so it takes no "
                     "offset and no dynamic stride");
  for (size_t i = 0; i < trailers.size(); ++i) {
    if ((trailers[i].mask >> layout.getRank()) != 0)
      return makeError("compensation mask ", trailers[i].mask,
                       " names a dim beyond rank ", layout.getRank());
    if (i > 0 && (trailers[i - 1].kind != CompensationKind::S8S8 ||
                  trailers[i].kind != CompensationKind::ZeroPoint))
      return makeError("only zero_point compensation may follow s8s8, but ",
                       getName(trailers[i].kind), " follows ",
                       getName(trailers[i - 1].kind));
  }
  return {};
}

/// Bounds every number that a query computes. Dynamic numbers count as their
/// least, and empty dims as 1.
Status verifySize(const Layout &layout, ShapeRef shape) {
  std::vector<int64_t> outer = layout.getOuterShape(shape);
  int64_t dense = layout.getBlockVolume();
  int64_t strided = 0;
  for (int dim = 0; dim < layout.getRank(); ++dim) {
    int64_t extent = std::max<int64_t>(outer[dim], 1);
    dense = saturatingMul(dense, extent);
    if (!layout.strides.empty())
      strided +=
          saturatingMul(extent, std::max<int64_t>(layout.strides[dim], 0));
  }
  int64_t offset = std::max<int64_t>(layout.offset.value_or(0), 0);
  if (offset > kMaxElements - std::max(dense, strided))
    return makeError("the tensor is too large: it spans over 2^56 elements");
  return {};
}

/// Each stride must step over all that the smaller strides reach.
Status verifyNoOverlap(const Layout &layout, ShapeRef shape) {
  std::vector<int64_t> outer = layout.getOuterShape(shape);
  std::vector<size_t> dims;
  for (size_t dim = 0; dim < layout.strides.size(); ++dim)
    if (outer[dim] > 1 && layout.strides[dim] > 0)
      dims.push_back(dim);
  std::ranges::sort(dims, {}, [&](size_t dim) {
    return std::pair(layout.strides[dim], dim);
  });
  int64_t reach = layout.getBlockVolume();
  for (size_t dim : dims) {
    if (layout.strides[dim] < reach)
      return makeError("strides overlap: dim ", dim, " has stride ",
                       layout.strides[dim], ", but the dims inside it span ",
                       reach, " elements");
    reach += (outer[dim] - 1) * layout.strides[dim];
  }
  return {};
}

Status verifyRowsStartOnBytes(const Layout &layout, ShapeRef shape) {
  if (layout.offset.value_or(0) % 2 != 0)
    return makeError("a 4-bit tensor must start on a byte, but its offset is ",
                     layout.offset.value_or(0));
  std::vector<int64_t> outer = layout.getOuterShape(shape);
  std::vector<int64_t> strides = layout.getStrides(shape);
  for (int dim = 0; dim < layout.getRank(); ++dim)
    if (outer[dim] != 1 && strides[dim] > 1 && strides[dim] % 2 != 0)
      return makeError("rows of 4-bit elements must start on a byte, but dim ",
                       dim, " has the odd stride ", strides[dim]);
  return {};
}

} // namespace

Status Layout::verify() const {
  if (getRank() > kMaxRank)
    return makeError("the rank must be at most ", kMaxRank, ", but is ",
                     getRank());
  if (!std::ranges::is_permutation(order, getRowMajor(getRank()).order))
    return makeError("the order must name each dim once");
  GPUPRIM_TRY(verifyBlocks(*this));
  GPUPRIM_TRY(verifyStridesAndOffset(*this));
  return verifyCompensation(*this);
}

Status Layout::verify(ShapeRef shape, int elementBits) const {
  GPUPRIM_TRY(verify());
  if (shape.size() != order.size())
    return makeError("layout ", getTag(), " has rank ", getRank(),
                     ", but the tensor has rank ", shape.size());
  for (int64_t extent : shape)
    if (extent < 0 && extent != kDynamic)
      return makeError("an extent must not be negative, but is ", extent);
  if (!compensation.empty() && elementBits != 8)
    return makeError("compensation needs 8-bit elements, but these have ",
                     elementBits, " bits");
  GPUPRIM_TRY(verifySize(*this, shape));
  if (std::ranges::count(shape, 0) != 0)
    return {};
  GPUPRIM_TRY(verifyNoOverlap(*this, shape));
  return elementBits == 4 ? verifyRowsStartOnBytes(*this, shape) : Status();
}

} // namespace gpuprim
