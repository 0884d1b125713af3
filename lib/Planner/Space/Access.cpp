// Splits a tensor's dims into digits.
#include "Access.h"

#include "gpuprim/Layout/Addressing.h"
#include "gpuprim/Planner/Plan.h"

#include <algorithm>
#include <bit>

namespace gpuprim {

namespace {

Addressing<IndexExpr> getAddressing(const PlacedTensor &tensor) {
  return {tensor.layout, tensor.shape, tensor.strides, tensor.offset};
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

} // namespace

IndexExpr Access::getOffset() const {
  IndexExpr offset = base;
  for (const Digit &digit : digits)
    offset += digit.coordinate * digit.stride;
  return offset;
}

IndexExpr Access::getKeyedOffset() const {
  IndexExpr offset = 0;
  for (const Digit &digit : keyedDigits)
    offset += digit.coordinate * digit.stride;
  return offset;
}

int64_t Access::getBufferAlignment() const {
  return knownAlignment(bufferBytes, std::min(alignment, vectorBytes));
}

VariableSet Access::getKeyAxes() const {
  VariableSet used = 0;
  for (const IndexExpr &source : keySources)
    used |= source.variables();
  return used;
}

VariableSet Access::variables() const {
  VariableSet used = 0;
  for (const Digit &digit : digits)
    used |= digit.coordinate.variables();
  return used;
}

std::vector<int> sortAxes(VariableSet axes, const Access &access) {
  std::vector<int> order;
  auto append = [&](VariableSet next) {
    for (next &= axes; next != 0; next &= next - 1) {
      order.push_back(std::countr_zero(next));
      axes &= ~setOf(order.back());
    }
  };
  for (const Digit &digit : access.digits)
    append(digit.coordinate.variables());
  append(axes);
  return order;
}

IndexExpr getPaddedExtent(const PlacedTensor &tensor, int dim) {
  return getAddressing(tensor).getPaddedExtent(dim);
}

Access makeAccess(const PlacedTensor &tensor, std::vector<IndexExpr> index,
                  const Keys &keys) {
  for (int key = KeyVariable; int dim : keys.dims)
    index[dim] = makeCounter(key++, maximum(tensor.shape[dim], 1));
  Addressing<IndexExpr> addressing = getAddressing(tensor);
  Access access{
      .keySources = keys.sources,
      .base = tensor.offset,
      .bufferBytes = toBytes(addressing.getAddressedEnd(), tensor.elementBits),
      .endsInBlock = tensor.layout.isView() && !tensor.layout.blocks.empty(),
      .hasGaps = tensor.hasGaps,
      .isKeyed = !keys.dims.empty(),
      .areKeysData = keys.areData,
      .elementBits = tensor.elementBits,
      .alignment = tensor.alignment};
  addressing.forEachDigit(std::move(index), [&](const auto &...parts) {
    access.digits.push_back({parts...});
  });
  std::erase_if(access.digits, [](const Digit &digit) {
    return digit.extent == 1 || digit.stride == 0;
  });
  auto isKeyed = [](const Digit &digit) {
    return (digit.coordinate.variables() & keyVariables) != 0;
  };
  std::ranges::copy_if(access.digits, std::back_inserter(access.keyedDigits),
                       isKeyed);
  std::erase_if(access.digits, isKeyed);
  if (!tensor.strides.empty())
    sortByStride(access.digits);
  return access;
}

VariableSet getPaddedDims(const PlacedTensor &tensor) {
  VariableSet padded = 0;
  for (int dim = 0; dim < tensor.layout.getRank(); ++dim)
    if (getPaddedExtent(tensor, dim) != tensor.shape[dim])
      padded |= setOf(dim);
  return padded;
}

} // namespace gpuprim
