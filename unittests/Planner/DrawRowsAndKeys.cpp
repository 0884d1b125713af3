// Adds reductions, keys and differing outputs to a drawn problem, within the
// rules C10 and C11 of the fused op.
#include "Draw.h"

#include <algorithm>
#include <array>

namespace gpuprim::test {

static bool mustLead(const PlacedTensor &tensor) {
  return tensor.elementBits < 8 ||
         (!tensor.layout.blocks.empty() && !tensor.layout.isView());
}

static bool maySplitBytesBetweenDims(const PlacedTensor &tensor) {
  const Layout &layout = tensor.layout;
  IndexExpr innermost = layout.blocks.empty()
                            ? tensor.shape[layout.order.back()]
                            : layout.blocks.back().size;
  return layout.strides.empty() &&
         layout.getRank() + layout.blocks.size() > 1 &&
         floorMod(innermost, 2) != 0;
}

void Draw::Dims::add(int64_t size, const IndexExpr &extent,
                     const IndexExpr &position) {
  sizes.push_back(size);
  extents.push_back(extent);
  index.push_back(position);
}

VariableSet Draw::getReducedDims() const {
  return problem.reduction ? problem.reduction->dims : 0;
}

std::vector<int> Draw::listDims(bool isPerRow) {
  std::vector<int> dims = Layout::getRowMajor(std::ssize(shape)).order;
  std::erase_if(dims, [&](int dim) {
    return isPerRow && (getReducedDims() & setOf(dim)) != 0;
  });
  if (below(2) == 0)
    std::ranges::shuffle(dims, random);
  return dims;
}

Draw::Dims Draw::groupDims(std::span<const int> dims) {
  Dims grouped;
  while (!dims.empty()) {
    size_t count = std::min<size_t>(pick({1, 1, 1, 2}), dims.size());
    int64_t size = 1;
    IndexExpr extent = 1;
    IndexExpr position = 0;
    for (int dim : dims.first(count)) {
      size *= shape[dim];
      extent *= extents[dim];
      position = position * extents[dim] + point[dim];
    }
    dims = dims.subspan(count);
    if (below(6) == 0) {
      size -= below(std::min<int64_t>(size, 40));
      extent = maybeSymbol(size, 0);
      grouped.isValid *= isBelow(position, extent);
    }
    grouped.add(size, extent, position);
  }
  return grouped;
}

/// Keys come from inputs and positions along the dims that the operand leaves
/// out, and at times along others.
void Draw::insertKeys(Dims &dims, bool isPerRow) {
  VariableSet named = 0;
  for (const IndexExpr &position : dims.index)
    named |= position.variables();
  for (int dim : listDims(isPerRow)) {
    if (below(8) >= ((named & setOf(dim)) != 0 ? 1 : 7))
      continue;
    const std::array<IndexExpr, 6> sources = {
        point[dim],
        point[dim],
        point[dim],
        floorDiv(point[dim], pick({2, 3, 8, 32})),
        floorDiv(point[dim] + below(3), 4),
        isBelow(point[dim], below(shape[dim]))};
    dims.keys.sources.push_back(sources[below(std::ssize(sources))]);
  }
  dims.keys.areData = true;
  std::erase_if(dims.keys.sources, std::mem_fn(&IndexExpr::isConstant));
  for (int64_t count = pick({1, 1, 2}); count > 0; --count) {
    int64_t place = pick({0, 0, below(std::ssize(dims.sizes) + 1)});
    int64_t size = below(20) == 0 ? 0 : pick({1, 2 + below(9), 16});
    dims.sizes.insert(dims.sizes.begin() + place, size);
    dims.extents.insert(dims.extents.begin() + place, maybeSymbol(size, 0));
    dims.index.insert(dims.index.begin() + place, 0);
    for (int &dim : dims.keys.dims)
      dim += dim >= place ? 1 : 0;
    dims.keys.dims.push_back(static_cast<int>(place));
  }
}

/// Blocks that divide their dims leave no padding either.
PlacedTensor Draw::drawUnpaddedBytes(const Dims &dims) {
  auto isUnpadded = [&](const PlacedTensor &tensor) {
    return tensor.elementBits >= 8 && !isDynamic &&
           tensor.layout.getPaddedShape(dims.sizes) == dims.sizes;
  };
  PlacedTensor tensor;
  do
    tensor = drawTensor(dims.sizes, dims.extents);
  while (mustLead(tensor) && !isUnpadded(tensor));
  return tensor;
}

void Draw::addRead(bool isPerRow, bool isKeyed) {
  std::vector<int> named = listDims(isPerRow);
  std::erase_if(named, [&](int) { return below(isKeyed ? 2 : 4) == 0; });
  Dims dims = groupDims(named);
  if (isKeyed)
    insertKeys(dims, isPerRow);
  problem.reads.push_back({.tensor = drawTensor(dims.sizes, dims.extents),
                           .index = dims.index,
                           .isValid = dims.isValid,
                           .keys = dims.keys,
                           .isPerRow = isPerRow});
  problem.indices.push_back(dims.isValid);
}

void Draw::addWrite(bool isPerRow, bool isKeyed) {
  std::vector<int> named = listDims(isPerRow);
  IndexExpr isFirst = 1;
  std::erase_if(named, [&](int dim) {
    if (isKeyed)
      return below(2) == 0;
    if (below(8) != 0 || !extents[dim].isConstant())
      return false;
    isFirst *= shape[dim] == 1 ? 1 : isAtMost(point[dim], 0);
    return true;
  });
  Dims dims = groupDims(named);
  if (isKeyed)
    insertKeys(dims, isPerRow);
  problem.writes.insert(problem.writes.begin() +
                            below(std::ssize(problem.writes) + 1),
                        {.tensor = drawUnpaddedBytes(dims),
                         .index = dims.index,
                         .isValid = dims.isValid * isFirst,
                         .keys = dims.keys,
                         .isPerRow = isPerRow});
}

/// Gives the only output 4-bit elements and dims of its own, if they suit.
void Draw::regroupPackedOutput() {
  std::vector<int> named = listDims(/*isPerRow=*/false);
  Dims dims = groupDims(named);
  if (named.empty() || !extents[named.back()].isConstant() ||
      shape[named.back()] % 2 != 0 || dims.sizes.back() % 2 != 0)
    return;
  problem.writes = {{.tensor = {.layout = Layout::getRowMajor(
                                    static_cast<int>(dims.sizes.size())),
                                .shape = dims.extents,
                                .hasGaps = false,
                                .elementBits = 4,
                                .alignment = 64},
                     .index = dims.index,
                     .isValid = dims.isValid}};
}

void Draw::addOutputs() {
  int64_t kind = below(6);
  if (kind == 0)
    problem.writes.clear();
  else if (kind == 1)
    problem.writes.push_back(problem.writes.front());
  else if (kind == 2)
    regroupPackedOutput();
  for (int64_t count = pick({1, 1, 2}); count > 0; --count)
    addWrite(/*isPerRow=*/false, /*isKeyed=*/false);
}

void Draw::addKeys() {
  auto isPerRow = [&] { return problem.reduction && below(3) == 0; };
  if (below(2) == 0)
    problem.reads.resize(below(2), problem.reads.front());
  int64_t kind = below(4);
  if (kind != 0)
    addRead(isPerRow(), /*isKeyed=*/true);
  if (kind > 1)
    return;
  if (below(2) == 0)
    problem.writes.clear();
  addWrite(isPerRow(), /*isKeyed=*/true);
}

void Draw::chooseRows() {
  VariableSet all = setOf(static_cast<int>(shape.size())) - 1;
  problem.reduction = {
      .dims = static_cast<VariableSet>(1 + below(static_cast<int64_t>(all)))};
  // Most rows lie along the output's innermost dim.
  if (below(3) == 0)
    problem.reduction->dims =
        setOf(problem.writes.front().tensor.layout.order.back());
}

void Draw::addReduction() {
  if (shape.empty())
    return;
  chooseRows();
  PlacedTensor &first = problem.writes.front().tensor;
  if (maySplitBytesBetweenDims(first))
    first.elementBits = std::max<int64_t>(first.elementBits, 8);
  // A large input that is read as it is stored makes the common case.
  if (below(2) == 0)
    problem.reads = {{problem.writes.front().tensor, point}};
  int64_t kind = below(8);
  if (kind < 3)
    problem.writes.clear();
  else if (kind == 3)
    addOutputs();
  for (int64_t count = pick({0, 1, 1, 2}); count > 0 || problem.writes.empty();
       --count)
    addWrite(/*isPerRow=*/true, /*isKeyed=*/false);
  if (below(3) == 0)
    addRead(/*isPerRow=*/true, /*isKeyed=*/false);

  Reduction &reduction = problem.reduction.value();
  reduction.isOrdered =
      below(4) == 0 &&
      std::ranges::none_of(problem.writes, mustLead, &Write::tensor);
  reduction.heldBytes = pick({2, 4, 4, 8, 20});
  reduction.phases.resize(pick({1, 1, 2, 3}));
  for (Phase &phase : reduction.phases)
    for (int64_t count = pick({1, 1, 2, 3}); count > 0; --count)
      phase.partialBytes.push_back(pick({4, 4, 8}));
  if (below(2) == 0)
    reduction.phases.emplace_back();
}

void Draw::addEmptyRows() {
  chooseRows();
  for (int dim = 0; dim < std::ssize(shape); ++dim)
    if ((getReducedDims() & setOf(dim)) != 0)
      extents[dim] = shape[dim] = 1;
  problem.domain = Domain(extents).widen(Range::unbounded);
  PlacedTensor untouched{.layout = Layout::getRowMajor(0), .elementBits = 32};
  problem.reads = {{.tensor = untouched, .isValid = 0}};
  problem.writes.assign(below(2), {.tensor = untouched, .isValid = 0});
  for (int64_t count = pick({1, 1, 2}); count > 0; --count)
    addWrite(/*isPerRow=*/true, /*isKeyed=*/below(4) == 0);
  if (below(2) == 0)
    addRead(/*isPerRow=*/true, /*isKeyed=*/below(2) == 0);
}

void Draw::addTrailer() {
  PlacedTensor &data = problem.writes.front().tensor;
  data = {.layout = {.order = data.layout.order, .blocks = data.layout.blocks},
          .shape = extents,
          .elementBits = 8,
          .alignment = 64};
  std::vector<int64_t> padded = data.layout.getPaddedShape(shape);
  Dims dims;
  VariableSet summed = 0;
  for (int dim = 0; dim < std::ssize(shape); ++dim) {
    if (below(2) == 0)
      summed |= setOf(dim);
    else if (extents[dim].isConstant())
      dims.add(padded[dim], padded[dim], point[dim]);
    else
      dims.add(padded[dim], maybeSymbol(padded[dim], 0), point[dim]);
  }
  problem.writes.push_back({.tensor = {.layout = Layout::getRowMajor(
                                           static_cast<int>(dims.sizes.size())),
                                       .shape = dims.extents,
                                       .elementBits = 32,
                                       .alignment = pick({4, 64})},
                            .index = dims.index,
                            .isPerRow = summed != 0,
                            .coversPadding = true});
  if (summed != 0)
    problem.reduction = {.dims = summed, .phases = {{.partialBytes = {4}}}};
}

void Draw::describeBody() {
  auto drawUses = [&] {
    std::vector<bool> uses;
    uses.reserve(problem.reads.size());
    for (const Read &read : problem.reads)
      uses.push_back(!read.isPerRow && below(4) != 0);
    return uses;
  };
  problem.isCostly = below(8) == 0;
  for (Read &read : problem.reads) {
    read.mayBeOverwritten = read.keys.dims.empty() && below(8) == 0;
    read.stageSavesWork = read.keys.dims.empty() &&
                          read.tensor.elementBits == 32 && below(4) == 0;
  }
  if (problem.reduction) {
    for (Phase &phase : problem.reduction->phases)
      phase.usesRead = drawUses();
  } else if (problem.writes.size() > 1) {
    for (Write &write : problem.writes)
      write.usesRead = drawUses();
  }
}

} // namespace gpuprim::test
