// Lays a tensor's dims out as the rows and the columns of a grid.
#include "ExplainLayout.h"

#include "gpuprim/Support/TextGrid.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace gpuprim {

namespace {

/// The indices below `extents`. The last dim that varies runs across.
class LayoutGrid {
public:
  LayoutGrid(const Layout &layout, ShapeRef shape, std::vector<int64_t> extents)
      : layout(layout), shape(shape), extents(std::move(extents)) {
    for (auto [dim, extent] : llvm::enumerate(this->extents))
      if (extent > 1)
        down.push_back(dim);
    if (!down.empty())
      across = down.pop_back_val();
  }

  bool hasSeveralRows() const { return !down.empty(); }

  bool fits() const {
    int64_t rows = 1;
    for (size_t dim : down)
      rows *= extents[dim];
    return rows <= maxGridRows && extents[across] <= maxGridColumns;
  }

  std::string draw(std::string_view subject) const {
    std::string caption = "offsets " + std::string(subject) + ", with ";
    for (size_t dim : down)
      caption += {getLetter(dim), dim == down.back() ? ' ' : ','};
    caption += down.empty() ? "" : "down and ";
    caption += getLetter(across) + std::string(" across:\n");

    std::vector<GridRow> rows;
    std::vector<int64_t> index(shape.size());
    do
      rows.push_back(drawRow(index));
    while (advance(index));
    return caption + drawGrid(rows);
  }

private:
  static char getLetter(size_t dim) { return static_cast<char>('a' + dim); }

  bool advance(std::vector<int64_t> &index) const {
    for (size_t dim : llvm::reverse(down)) {
      if (++index[dim] < extents[dim])
        return true;
      index[dim] = 0;
    }
    return false;
  }

  GridRow drawRow(std::vector<int64_t> index) const {
    GridRow row;
    for (size_t dim : down)
      row.label += std::to_string(index[dim]) + (dim == down.back() ? "" : ",");
    for (int64_t column : llvm::seq(extents[across])) {
      index[across] = column;
      bool isLogical = llvm::all_of_zip(index, shape, std::less());
      row.cells.push_back(
          isLogical ? std::to_string(layout.getElementOffset(shape, index))
                    : ".");
    }
    return row;
  }

  const Layout &layout;
  ShapeRef shape;
  std::vector<int64_t> extents;
  llvm::SmallVector<size_t> down;
  size_t across = 0;
};

} // namespace

std::string drawLayout(const Layout &layout, ShapeRef shape) {
  bool isUnknownOrEmpty =
      layout.isDynamic() ||
      llvm::any_of(shape, [](int64_t extent) { return extent <= 0; });
  if (isUnknownOrEmpty || shape.empty() ||
      haveSamePlacement(layout, Layout::getRowMajor(layout.getRank()), shape))
    return "";
  LayoutGrid whole(layout, shape, layout.getPaddedShape(shape));
  if (whole.fits())
    return whole.draw("of the elements");

  std::vector<int64_t> sizes;
  for (int dim : llvm::seq(layout.getRank()))
    sizes.push_back(layout.getBlockSize(dim));
  LayoutGrid block(layout, shape, sizes);
  return block.hasSeveralRows() && block.fits()
             ? block.draw("in the first block")
             : "";
}

} // namespace gpuprim
