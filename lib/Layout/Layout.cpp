// Addresses and sizes of a layout, given a shape.
#include "gpuprim/Layout/Layout.h"

#include "gpuprim/Layout/Addressing.h"
#include "gpuprim/Support/Checked.h"

#include <algorithm>
#include <numeric>

namespace gpuprim {

namespace {

/// An integer, or kDynamic, as is then all that depends on it. So is a result
/// that overflows, which leaves it to the checked arithmetic at run time.
struct StaticSize {
  StaticSize(int64_t value = 0) : value(value) {}

  template <typename Operation>
  static StaticSize apply(StaticSize lhs, StaticSize rhs, Operation operation) {
    return lhs.value == kDynamic || rhs.value == kDynamic
               ? kDynamic
               : std::optional<int64_t>(operation(lhs.value, rhs.value))
                     .value_or(kDynamic);
  }

  friend StaticSize operator+(StaticSize lhs, StaticSize rhs) {
    return apply(lhs, rhs, checkedAdd);
  }
  friend StaticSize operator*(StaticSize lhs, StaticSize rhs) {
    return lhs.value == 0 || rhs.value == 0 ? 0 : apply(lhs, rhs, checkedMul);
  }
  friend StaticSize maximum(StaticSize lhs, StaticSize rhs) {
    return apply(lhs, rhs, std::ranges::max);
  }
  friend StaticSize floorDiv(StaticSize lhs, StaticSize rhs) {
    return apply(lhs, rhs, std::divides());
  }
  friend StaticSize floorMod(StaticSize lhs, StaticSize rhs) {
    return apply(lhs, rhs, std::modulus());
  }
  friend StaticSize ceilDiv(StaticSize lhs, int64_t rhs) {
    return lhs.value == kDynamic ? kDynamic : ceilDiv(lhs.value, rhs);
  }
  friend StaticSize isBelow(StaticSize lhs, StaticSize rhs) {
    return apply(lhs, rhs, std::less());
  }

  int64_t value;
};

using StaticAddressing = Addressing<StaticSize>;

StaticAddressing getAddressing(const Layout &layout, ShapeRef shape) {
  return {layout,
          {shape.begin(), shape.end()},
          {layout.strides.begin(), layout.strides.end()},
          layout.offset.value_or(0)};
}

std::vector<int64_t> getValues(const std::vector<StaticSize> &sizes) {
  std::vector<int64_t> values(sizes.size());
  std::ranges::transform(sizes, values.begin(), &StaticSize::value);
  return values;
}

bool contains(ShapeRef values, int64_t value) {
  return std::ranges::find(values, value) != values.end();
}

/// An empty tensor takes no room, and one with a `?` extent may be empty.
StaticSize unlessEmpty(ShapeRef shape, StaticSize size) {
  if (contains(shape, 0))
    return 0;
  return contains(shape, kDynamic) ? kDynamic : size;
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
  StaticAddressing addressing = getAddressing(*this, shape);
  std::vector<int64_t> outer(shape.size());
  for (int dim = 0; dim < getRank(); ++dim)
    outer[dim] = addressing.getOuterExtent(dim).value;
  return outer;
}

std::vector<int64_t> Layout::getPaddedShape(ShapeRef shape) const {
  StaticAddressing addressing = getAddressing(*this, shape);
  std::vector<int64_t> padded(shape.size());
  for (int dim = 0; dim < getRank(); ++dim)
    padded[dim] = addressing.getPaddedExtent(dim).value;
  return padded;
}

std::vector<int64_t> Layout::getStrides(ShapeRef shape) const {
  return getValues(getAddressing(*this, shape).getStrides());
}

int64_t Layout::getElementOffset(ShapeRef shape, ShapeRef index) const {
  return getAddressing(*this, shape)
      .getAddress({index.begin(), index.end()})
      .value;
}

bool Layout::mayHaveGaps(ShapeRef shape) const {
  if (isView() || repeatsElements(shape))
    return true;
  if (strides.empty() || contains(shape, 0))
    return false;
  StaticAddressing addressing = getAddressing(*this, shape);
  int64_t elements = unlessEmpty(shape, addressing.getDataElements()).value;
  addressing.strides.clear();
  return elements == kDynamic || elements != addressing.getPaddedEnd().value;
}

bool Layout::repeatsElements(ShapeRef shape) const {
  if (!contains(strides, 0) || contains(shape, 0))
    return false;
  std::vector<int64_t> outer = getOuterShape(shape);
  for (size_t dim = 0; dim < strides.size(); ++dim)
    if (strides[dim] == 0 && outer[dim] != 1)
      return true;
  return false;
}

int64_t Layout::getByteSize(ShapeRef shape, int elementBits) const {
  if (!compensation.empty())
    return getRequiredBytes(shape, elementBits);
  StaticSize elements = getAddressing(*this, shape).getDataElements();
  return toBytes(unlessEmpty(shape, elements), elementBits).value;
}

int64_t Layout::getRequiredBytes(ShapeRef shape, int elementBits) const {
  StaticSize elements = getAddressing(*this, shape).getRequiredElements();
  return toBytes(unlessEmpty(shape, elements), elementBits).value;
}

int64_t Layout::getTrailerOffset(ShapeRef shape, size_t trailer) const {
  StaticSize bytes = getAddressing(*this, shape).getTrailerOffset(trailer);
  return unlessEmpty(shape, bytes).value;
}

int64_t Layout::getTrailerLength(ShapeRef shape, size_t trailer) const {
  StaticSize length = getAddressing(*this, shape).getTrailerLength(trailer);
  return unlessEmpty(shape, length).value;
}

std::vector<int64_t> Layout::getPhysicalShape(ShapeRef shape) const {
  StaticAddressing addressing = getAddressing(*this, shape);
  if (isDense())
    return getValues(addressing.getDigitExtents());
  return {unlessEmpty(shape, addressing.getPhysicalLength()).value};
}

} // namespace gpuprim
