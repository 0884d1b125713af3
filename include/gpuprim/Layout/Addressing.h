// The formulas for a layout's addresses and sizes, on any kind of number: the
// integers of types, the planner's expressions, or the values of a function.
#pragma once

#include "gpuprim/Layout/Layout.h"

namespace gpuprim {

/// A `Number` has `+`, `*`, `maximum`, and with an integer also `floorDiv`,
/// `floorMod`, `ceilDiv` and `isBelow`, which gives 0 or 1.
///
/// Addresses count elements. Ends and sizes hold only for a tensor that has
/// some.
template <typename Number>
struct Addressing {
  /// Gives order, blocks and trailers. Strides and offset are those below.
  const Layout &layout;
  std::vector<Number> shape;
  /// Empty for a dense tensor.
  std::vector<Number> strides;
  Number offset;
  /// Constants are made from it, as a number may belong to a function.
  Number zero;

  Number getOuterExtent(int dim) const {
    return ceilDiv(shape[dim], layout.getBlockSize(dim));
  }

  Number getPaddedExtent(int dim) const {
    return getOuterExtent(dim) * layout.getBlockSize(dim);
  }

  /// Of the outer digits, in logical order, explicit or not.
  std::vector<Number> getStrides() const {
    if (!strides.empty())
      return strides;
    std::vector<Number> dense(shape.size(), zero);
    Number step = zero + layout.getBlockVolume();
    for (auto dim = layout.order.rbegin(); dim != layout.order.rend(); ++dim) {
      dense[*dim] = step;
      step = step * getOuterExtent(*dim);
    }
    return dense;
  }

  /// Calls `visit(coordinate, extent, stride, dim)` for each digit of `index`,
  /// innermost first by the tag.
  template <typename Visit>
  void forEachDigit(std::vector<Number> index, Visit visit) const {
    int64_t step = 1;
    for (size_t left = layout.blocks.size(); left > 0; --left) {
      auto [dim, size] = layout.blocks[left - 1];
      visit(floorMod(index[dim], size), zero + size, zero + step, dim);
      index[dim] = floorDiv(index[dim], size);
      step *= size;
    }
    std::vector<Number> outerStrides = getStrides();
    for (auto dim = layout.order.rbegin(); dim != layout.order.rend(); ++dim)
      visit(index[*dim], getOuterExtent(*dim), outerStrides[*dim], *dim);
  }

  Number getAddress(std::vector<Number> index) const {
    Number address = offset;
    forEachDigit(std::move(index), [&](const Number &coordinate, const Number &,
                                       const Number &stride, int) {
      address = address + coordinate * stride;
    });
    return address;
  }

  /// One past the padding of the last block, from the tensor's first element.
  Number getPaddedEnd() const {
    Number end = zero + layout.getBlockVolume();
    for (auto dim = layout.order.rbegin(); dim != layout.order.rend(); ++dim) {
      Number outer = getOuterExtent(*dim);
      end = strides.empty() ? end * outer : end + (outer + -1) * strides[*dim];
    }
    return end;
  }

  /// One past the last element, or past the padding if the tensor owns that.
  Number getAddressedEnd() const {
    if (!layout.isView())
      return getPaddedEnd();
    std::vector<Number> last = shape;
    for (Number &index : last)
      index = index + -1;
    return getAddress(std::move(last)) + 1;
  }

  /// What oneDNN sets aside for the data: also the gap after the last row of
  /// each strided dim that has several. Its GPU RNN looks for the trailer at
  /// `extent * stride` of dim 0, even if that dim has one row.
  Number getDataElements() const {
    bool isRNN = !layout.compensation.empty() &&
                 layout.compensation.front().kind == CompensationKind::RNN;
    Number elements = getPaddedEnd();
    for (int dim = 0; dim < std::ssize(strides); ++dim) {
      Number outer = getOuterExtent(dim);
      Number span = outer * strides[dim];
      elements = maximum(elements,
                         isRNN && dim == 0 ? span : span * isBelow(1, outer));
    }
    return elements;
  }

  Number getTrailerLength(size_t trailer) const {
    Number length = zero + 1;
    for (int dim = 0; dim < layout.getRank(); ++dim)
      if (layout.compensation[trailer].keepsDim(dim))
        length = length * getPaddedExtent(dim);
    return length;
  }

  /// In bytes, which elements then are. The number of trailers gives their end.
  Number getTrailerOffset(size_t trailer) const {
    Number entries = ceilDiv(getDataElements(), Compensation::kEntryBytes);
    for (size_t earlier = 0; earlier < trailer; ++earlier)
      entries = entries + getTrailerLength(earlier);
    return entries * Compensation::kEntryBytes;
  }

  /// The elements that a buffer must have room for, trailers included.
  Number getRequiredElements() const {
    return layout.compensation.empty()
               ? getAddressedEnd()
               : getTrailerOffset(layout.compensation.size());
  }

  /// The one extent of the physical tensor, for a layout that is not dense.
  Number getPhysicalLength() const {
    return layout.isView() || !layout.compensation.empty()
               ? getRequiredElements()
               : getDataElements();
  }

  /// The extents of all digits, outermost first by the tag.
  std::vector<Number> getDigitExtents() const {
    std::vector<Number> extents;
    extents.reserve(layout.order.size() + layout.blocks.size());
    for (int dim : layout.order)
      extents.push_back(getOuterExtent(dim));
    for (const InnerBlock &block : layout.blocks)
      extents.push_back(zero + block.size);
    return extents;
  }
};

template <typename Number>
Number toBytes(const Number &elements, int64_t elementBits) {
  return elementBits < 8 ? ceilDiv(elements, 8 / elementBits)
                         : elements * (elementBits / 8);
}

} // namespace gpuprim
