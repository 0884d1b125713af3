// The layouts that oneDNN chooses when the user leaves the choice to it.
#include "gpuprim/Layout/Layout.h"

#include "gpuprim/Support/Checked.h"

#include <algorithm>

namespace gpuprim {

Layout inferDestinationLayout(const Layout &source) {
  Layout dense{.order = source.order, .blocks = source.blocks};
  // A dynamic or zero stride does not tell where its dim belongs.
  const std::vector<int64_t> &strides = source.strides;
  if (!strides.empty() && std::ranges::min(strides) > 0)
    std::ranges::sort(dense.order, {},
                      [&](int dim) { return std::pair(-strides[dim], dim); });
  return dense;
}

Layout inferSumLayout(std::span<const Layout> sources) {
  auto blocked = std::ranges::find_if(
      sources, [](const Layout &source) { return !source.blocks.empty(); });
  return inferDestinationLayout(blocked == sources.end() ? sources.front()
                                                         : *blocked);
}

Result<Layout> getPaddedRNNLayout(ShapeRef shape, int64_t alignment) {
  constexpr int kInputDim = 2;
  // Rows this far apart would compete for the same cache sets.
  constexpr int64_t kConflictingStride = 256;
  constexpr int64_t kMaxAlignment = 4096;

  int rank = static_cast<int>(shape.size());
  if (rank != 4 && rank != 5)
    return makeError("RNN weights have rank 4 or 5, but these have ", rank);
  if (alignment < 1 || alignment > kMaxAlignment)
    return makeError("the alignment must be from 1 to ", kMaxAlignment,
                     ", but is ", alignment);
  if (std::ranges::count(shape, kDynamic) != 0)
    return makeError("a padded RNN layout needs a static shape");
  Layout layout = Layout::getRowMajor(rank);
  GPUPRIM_TRY(layout.verify(shape, 8));

  layout.strides = layout.getStrides(shape);
  int64_t &row = layout.strides[kInputDim];
  row = roundUp(row, alignment);
  if (row % kConflictingStride == 0)
    row += alignment;
  for (int dim = kInputDim; dim > 0; --dim) {
    std::optional<int64_t> stride = checkedMul(layout.strides[dim], shape[dim]);
    if (!stride)
      return makeError("the padded RNN weights overflow 64 bits");
    layout.strides[dim - 1] = *stride;
  }
  uint32_t allDims = (1U << rank) - 1;
  layout.compensation = {{CompensationKind::RNN, allDims & ~(1U << kInputDim)}};
  GPUPRIM_TRY(layout.verify(shape, 8));
  return layout;
}

} // namespace gpuprim
