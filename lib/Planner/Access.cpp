// Splits a tensor's dims into digits.
#include "Access.h"

#include <algorithm>

namespace gpuprim {

namespace {

IndexExpr getOuterExtent(const PlacedTensor &tensor, int dim) {
  return ceilDiv(tensor.shape[dim], tensor.layout.getBlockSize(dim));
}

IndexExpr maximum(const IndexExpr &lhs, const IndexExpr &rhs) {
  return lhs + rhs - minimum(lhs, rhs);
}

/// All digits, innermost first by the tag.
std::vector<Digit> getDigits(const PlacedTensor &tensor,
                             std::span<const IndexExpr> index) {
  std::vector<IndexExpr> rest(index.begin(), index.end());
  std::vector<Digit> digits;
  IndexExpr stride = 1;
  for (size_t left = tensor.layout.blocks.size(); left > 0; --left) {
    auto [dim, size] = tensor.layout.blocks[left - 1];
    digits.push_back({floorMod(rest[dim], size), size, stride, dim});
    rest[dim] = floorDiv(rest[dim], size);
    stride *= size;
  }
  for (size_t left = tensor.layout.order.size(); left > 0; --left) {
    int dim = tensor.layout.order[left - 1];
    IndexExpr extent = getOuterExtent(tensor, dim);
    digits.push_back({rest[dim], extent,
                      tensor.strides.empty() ? stride : tensor.strides[dim],
                      dim});
    stride *= extent;
  }
  return digits;
}

/// Known strides go by size. Unknown ones follow, in the tag's order.
void sortByStride(std::vector<Digit> &digits) {
  auto getKey = [](const Digit &digit) {
    return digit.stride.isConstant() ? digit.stride.constant()
                                     : Range::unbounded;
  };
  for (auto next = digits.begin(); next != digits.end(); ++next)
    std::rotate(std::ranges::upper_bound(digits.begin(), next, getKey(*next),
                                         {}, getKey),
                next, next + 1);
}

/// One past the last element addressed. A view ends with its logical extent.
IndexExpr getAddressedEnd(const PlacedTensor &tensor) {
  std::vector<IndexExpr> last;
  IndexExpr volume = 1;
  for (int dim = 0; dim < tensor.layout.getRank(); ++dim) {
    IndexExpr padded = getPaddedExtent(tensor, dim);
    last.push_back((tensor.layout.isView() ? tensor.shape[dim] : padded) - 1);
    volume *= padded;
  }
  if (tensor.strides.empty() && !tensor.layout.isView())
    return volume;
  IndexExpr end = tensor.offset + 1;
  for (const Digit &digit : getDigits(tensor, last))
    end += digit.coordinate * digit.stride;
  return end;
}

} // namespace

IndexExpr Access::getOffset() const {
  IndexExpr offset = base;
  for (const Digit &digit : digits)
    offset += digit.coordinate * digit.stride;
  return offset;
}

VariableSet Access::variables() const {
  VariableSet used = 0;
  for (const Digit &digit : digits)
    used |= digit.coordinate.variables();
  return used;
}

IndexExpr getPaddedExtent(const PlacedTensor &tensor, int dim) {
  return getOuterExtent(tensor, dim) * tensor.layout.getBlockSize(dim);
}

Access makeAccess(const PlacedTensor &tensor,
                  std::span<const IndexExpr> index) {
  Access access{
      .digits = getDigits(tensor, index),
      .base = tensor.offset,
      .bufferBytes = ceilDiv(getAddressedEnd(tensor) * tensor.elementBits, 8),
      .endsInBlock = tensor.layout.isView() && !tensor.layout.blocks.empty(),
      .elementBits = tensor.elementBits,
      .alignment = tensor.alignment};
  std::erase_if(access.digits, [](const Digit &digit) {
    return digit.extent == 1 || digit.stride == 0;
  });
  if (!tensor.strides.empty())
    sortByStride(access.digits);
  return access;
}

IndexExpr getTrailerOffset(const PlacedTensor &tensor, size_t trailer) {
  const std::vector<Compensation> &trailers = tensor.layout.compensation;
  IndexExpr dataEnd = getAddressedEnd(tensor);
  for (size_t dim = 0; dim < tensor.strides.size(); ++dim) {
    IndexExpr extent = getOuterExtent(tensor, static_cast<int>(dim));
    bool alwaysCounts =
        dim == 0 && trailers.front().kind == CompensationKind::RNN;
    dataEnd = maximum(dataEnd, extent * tensor.strides[dim] *
                                   (alwaysCounts ? 1 : isBelow(1, extent)));
  }
  IndexExpr entries = ceilDiv(dataEnd, Compensation::kEntryBytes);
  for (size_t earlier = 0; earlier < trailer; ++earlier) {
    IndexExpr length = 1;
    for (int dim = 0; dim < tensor.layout.getRank(); ++dim)
      if (trailers[earlier].keepsDim(dim))
        length *= getPaddedExtent(tensor, dim);
    entries += length;
  }
  return entries * Compensation::kEntryBytes;
}

} // namespace gpuprim
