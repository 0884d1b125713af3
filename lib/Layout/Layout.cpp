// Addresses and sizes of a layout, given a shape.
#include "gpuprim/Layout/Layout.h"

#include "gpuprim/Support/Checked.h"

#include <algorithm>
#include <numeric>

namespace gpuprim {

namespace {

int64_t multiply(int64_t lhs, int64_t rhs) {
  if (lhs == 0 || rhs == 0)
    return 0;
  return lhs == kDynamic || rhs == kDynamic ? kDynamic : lhs * rhs;
}

int64_t add(int64_t lhs, int64_t rhs) {
  return lhs == kDynamic || rhs == kDynamic ? kDynamic : lhs + rhs;
}

int64_t maximum(int64_t lhs, int64_t rhs) {
  return lhs == kDynamic || rhs == kDynamic ? kDynamic : std::max(lhs, rhs);
}

int64_t divideUp(int64_t value, int64_t divisor) {
  return value == kDynamic ? kDynamic : ceilDiv(value, divisor);
}

int64_t product(ShapeRef values) {
  return std::accumulate(values.begin(), values.end(), int64_t{1}, multiply);
}

bool contains(ShapeRef values, int64_t value) {
  return std::ranges::find(values, value) != values.end();
}

int64_t toBytes(int64_t elements, int elementBits) {
  return divideUp(multiply(elements, elementBits), 8);
}

/// One past the offset of the last element, or of the padding that it owns.
int64_t getAddressedEnd(const Layout &layout, ShapeRef shape) {
  if (contains(shape, 0))
    return 0;
  std::vector<int64_t> last =
      layout.isView() ? std::vector<int64_t>(shape.begin(), shape.end())
                      : layout.getPaddedShape(shape);
  for (int64_t &index : last)
    index = add(index, -1);
  return add(layout.getElementOffset(shape, last), 1);
}

/// The elements that oneDNN sets aside for the data.
int64_t getDataElements(const Layout &layout, ShapeRef shape) {
  if (layout.strides.empty() || contains(shape, 0))
    return product(layout.getPaddedShape(shape));
  std::vector<int64_t> outer = layout.getOuterShape(shape);
  bool isRNN = !layout.compensation.empty() &&
               layout.compensation.front().kind == CompensationKind::RNN;
  int64_t addressed = layout.getBlockVolume();
  int64_t spanned = 0;
  for (int dim = 0; dim < layout.getRank(); ++dim) {
    int64_t stride = layout.strides[dim];
    addressed = add(addressed, multiply(add(outer[dim], -1), stride));
    if (outer[dim] != 1 || (isRNN && dim == 0))
      spanned = maximum(spanned, multiply(outer[dim], stride));
  }
  return maximum(addressed, spanned);
}

} // namespace

Layout Layout::getRowMajor(int rank) {
  Layout layout{.order = std::vector<int>(rank)};
  std::iota(layout.order.begin(), layout.order.end(), 0);
  return layout;
}

bool Layout::isDynamic() const {
  return offset == kDynamic || contains(strides, kDynamic);
}

int64_t Layout::getBlockSize(int dim) const {
  int64_t size = 1;
  for (const InnerBlock &block : blocks)
    if (block.dim == dim)
      size *= block.size;
  return size;
}

int64_t Layout::getBlockVolume() const {
  int64_t volume = 1;
  for (const InnerBlock &block : blocks)
    volume *= block.size;
  return volume;
}

std::vector<int64_t> Layout::getOuterShape(ShapeRef shape) const {
  std::vector<int64_t> outer(shape.size());
  for (int dim = 0; dim < getRank(); ++dim)
    outer[dim] = divideUp(shape[dim], getBlockSize(dim));
  return outer;
}

std::vector<int64_t> Layout::getPaddedShape(ShapeRef shape) const {
  std::vector<int64_t> padded = getOuterShape(shape);
  for (const InnerBlock &block : blocks)
    padded[block.dim] = multiply(padded[block.dim], block.size);
  return padded;
}

std::vector<int64_t> Layout::getStrides(ShapeRef shape) const {
  if (!strides.empty())
    return strides;
  std::vector<int64_t> outer = getOuterShape(shape);
  std::vector<int64_t> dense(shape.size());
  int64_t step = getBlockVolume();
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    dense[*dim] = step;
    step = multiply(step, maximum(outer[*dim], 1));
  }
  return dense;
}

int64_t Layout::getElementOffset(ShapeRef shape, ShapeRef index) const {
  if (contains(index, kDynamic))
    return kDynamic;
  std::vector<int64_t> rest(index.begin(), index.end());
  int64_t position = offset.value_or(0);
  int64_t step = 1;
  for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
    position = add(position, (rest[block->dim] % block->size) * step);
    rest[block->dim] /= block->size;
    step *= block->size;
  }
  std::vector<int64_t> outerStrides = getStrides(shape);
  for (int dim = 0; dim < getRank(); ++dim)
    position = add(position, multiply(rest[dim], outerStrides[dim]));
  return position;
}

bool Layout::mayHaveGaps(ShapeRef shape) const {
  if (isView())
    return true;
  if (strides.empty())
    return false;
  int64_t elements = getDataElements(*this, shape);
  return elements == kDynamic || elements != product(getPaddedShape(shape));
}

bool Layout::repeatsElements(ShapeRef shape) const {
  if (contains(shape, 0))
    return false;
  std::vector<int64_t> outer = getOuterShape(shape);
  for (size_t dim = 0; dim < strides.size(); ++dim)
    if (strides[dim] == 0 && outer[dim] != 1)
      return true;
  return false;
}

int64_t Layout::getByteSize(ShapeRef shape, int elementBits) const {
  if (compensation.empty() || contains(shape, 0))
    return toBytes(getDataElements(*this, shape), elementBits);
  return getTrailerOffset(shape, compensation.size());
}

int64_t Layout::getRequiredBytes(ShapeRef shape, int elementBits) const {
  if (!compensation.empty())
    return getByteSize(shape, elementBits);
  return toBytes(getAddressedEnd(*this, shape), elementBits);
}

int64_t Layout::getTrailerOffset(ShapeRef shape, size_t trailer) const {
  int64_t entries =
      divideUp(getDataElements(*this, shape), Compensation::kEntryBytes);
  for (size_t earlier = 0; earlier < trailer; ++earlier)
    entries = add(entries, getTrailerLength(shape, earlier));
  return multiply(entries, Compensation::kEntryBytes);
}

int64_t Layout::getTrailerLength(ShapeRef shape, size_t trailer) const {
  if (contains(shape, 0))
    return 0;
  std::vector<int64_t> padded = getPaddedShape(shape);
  int64_t length = 1;
  for (int dim = 0; dim < getRank(); ++dim)
    if (compensation[trailer].keepsDim(dim))
      length = multiply(length, padded[dim]);
  return length;
}

std::vector<int64_t> Layout::getPhysicalShape(ShapeRef shape,
                                              int elementBits) const {
  if (isView())
    return {getAddressedEnd(*this, shape)};
  if (!compensation.empty())
    return {
        divideUp(multiply(getByteSize(shape, elementBits), 8), elementBits)};
  if (!strides.empty())
    return {getDataElements(*this, shape)};
  std::vector<int64_t> outer = getOuterShape(shape);
  std::vector<int64_t> physical;
  physical.reserve(order.size() + blocks.size());
  for (int dim : order)
    physical.push_back(outer[dim]);
  for (const InnerBlock &block : blocks)
    physical.push_back(block.size);
  return physical;
}

} // namespace gpuprim
