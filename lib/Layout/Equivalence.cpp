// Compares layouts by what they mean, through a normal form of their digits.
#include "gpuprim/Layout/Layout.h"

#include <algorithm>

namespace gpuprim {

namespace {

/// A stride is `factor` times the outer extents of the dims in `dynamicDims`.
struct Digit {
  int64_t extent = 1;
  int64_t factor = 1;
  uint32_t dynamicDims = 0;

  bool operator==(const Digit &) const = default;
};

/// One dim's digits, least significant first.
using Digits = std::vector<Digit>;

/// Keeps the normal form: no digit of extent 1, and none that merely carries on
/// from the one before.
void appendDigit(Digits &digits, const Digit &digit) {
  if (digit.extent == 1)
    return;
  if (!digits.empty() && digit.dynamicDims == 0 &&
      digits.back().factor * digits.back().extent == digit.factor) {
    digits.back().extent = digit.extent == kDynamic
                               ? kDynamic
                               : digits.back().extent * digit.extent;
    return;
  }
  digits.push_back(digit);
}

std::vector<Digits> getDigits(const Layout &layout, ShapeRef shape) {
  std::vector<Digits> digits(shape.size());
  Digit next;
  for (auto it = layout.blocks.rbegin(); it != layout.blocks.rend(); ++it) {
    appendDigit(digits[it->dim], {it->size, next.factor});
    next.factor *= it->size;
  }
  std::vector<int64_t> outer = layout.getOuterShape(shape);
  for (auto dim = layout.order.rbegin(); dim != layout.order.rend(); ++dim) {
    next.extent = outer[*dim];
    appendDigit(digits[*dim], layout.strides.empty()
                                  ? next
                                  : Digit{next.extent, layout.strides[*dim]});
    if (next.extent == kDynamic)
      next.dynamicDims |= 1U << *dim;
    else
      next.factor *= next.extent;
  }
  return digits;
}

/// Whether both pad each dim to the same extent, whatever its run-time size.
bool haveSamePadding(const Layout &lhs, const Layout &rhs, ShapeRef shape) {
  for (int dim = 0; dim < lhs.getRank(); ++dim)
    if (shape[dim] == kDynamic &&
        lhs.getBlockSize(dim) != rhs.getBlockSize(dim))
      return false;
  return lhs.getPaddedShape(shape) == rhs.getPaddedShape(shape);
}

} // namespace

bool haveSamePlacement(const Layout &lhs, const Layout &rhs, ShapeRef shape) {
  if (std::ranges::count(shape, 0) != 0)
    return true;
  return !lhs.isDynamic() && !rhs.isDynamic() &&
         lhs.offset.value_or(0) == rhs.offset.value_or(0) &&
         haveSamePadding(lhs, rhs, shape) &&
         getDigits(lhs, shape) == getDigits(rhs, shape);
}

} // namespace gpuprim
