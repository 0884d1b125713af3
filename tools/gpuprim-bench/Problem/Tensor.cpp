// Offsets and sizes of tensors, by oneDNN's rules for memory descriptors.

#include "Problem/Tensor.h"

#include "gpuprim/Support/Checked.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace gpuprim::bench {
namespace {

/// Below this many elements, no size in bits can overflow.
constexpr double maxElements = 0x1p55;

bool isAddressable(const Tensor &tensor) {
  double volume = 1;
  double span = 0;
  for (size_t dim = 0; dim < tensor.getRank(); ++dim) {
    if (static_cast<double>(tensor.dims[dim]) > maxElements)
      return false;
    auto extent = static_cast<double>(tensor.getPaddedExtent(dim));
    volume *= std::max(extent, 1.0);
    if (!tensor.placement.strides.empty())
      span += extent * static_cast<double>(tensor.placement.strides[dim]);
  }
  return std::max(volume, span) + static_cast<double>(tensor.getOrigin()) <
         maxElements;
}

int64_t getBlockVolume(const Tag &tag) {
  int64_t volume = 1;
  for (const Block &block : tag.blocks)
    volume *= block.size;
  return volume;
}

Dims getDenseStrides(const Tensor &tensor) {
  Dims strides(tensor.getRank());
  int64_t step = getBlockVolume(tensor.placement.tag);
  for (size_t dim : std::views::reverse(tensor.placement.tag.order)) {
    strides[dim] = step;
    step *= std::max<int64_t>(tensor.getOuterExtent(dim), 1);
  }
  return strides;
}

Tag getNominalTag(const Dims &strides, std::vector<Block> blocks) {
  Tag tag = Tag::rowMajor(strides.size());
  tag.blocks = std::move(blocks);
  std::ranges::sort(tag.order, {},
                    [&](size_t dim) { return std::pair(-strides[dim], dim); });
  return tag;
}

bool stridesOverlap(const Tensor &tensor) {
  int64_t reach = getBlockVolume(tensor.placement.tag);
  for (size_t dim : std::views::reverse(tensor.placement.tag.order)) {
    if (tensor.getOuterExtent(dim) <= 1 || tensor.strides[dim] == 0)
      continue;
    if (tensor.strides[dim] < reach)
      return true;
    reach = tensor.strides[dim] * tensor.getOuterExtent(dim);
  }
  return false;
}

bool rowsStartOnBytes(const Tensor &tensor) {
  for (size_t dim = 0; dim < tensor.getRank(); ++dim)
    if (tensor.dims[dim] > 1 && tensor.strides[dim] > 1 &&
        tensor.strides[dim] % 2 != 0)
      return false;
  return tensor.getOrigin() % 2 == 0;
}

/// The elements that oneDNN counts in a descriptor's size.
int64_t getSpan(const Tensor &tensor) {
  if (getVolume(tensor.dims) == 0)
    return 0;
  int64_t span = getBlockVolume(tensor.placement.tag);
  for (size_t dim = 0; dim < tensor.getRank(); ++dim)
    if (tensor.getOuterExtent(dim) > 1)
      span = std::max(span, tensor.getOuterExtent(dim) * tensor.strides[dim]);
  return span;
}

int64_t toBytes(int64_t elements, DataType type) {
  return ceilDiv(elements * getBitWidth(type), 8);
}

} // namespace

int64_t getVolume(const Dims &dims) {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1},
                         std::multiplies());
}

Result<Tensor> Tensor::create(DataType type, Dims dims, Placement placement) {
  if (!placement.strides.empty()) {
    if (placement.strides.size() != dims.size())
      return makeError("strides have the wrong rank");
    if (std::ranges::min(placement.strides) < 0)
      return makeError("a stride is negative");
    placement.tag = getNominalTag(placement.strides, placement.tag.blocks);
  }
  Tensor tensor{type, std::move(dims), std::move(placement)};
  if (tensor.getOrigin() < 0)
    return makeError("an offset is negative");
  if (!isAddressable(tensor))
    return makeError("a tensor is too large to address");
  tensor.strides = tensor.placement.strides.empty() ? getDenseStrides(tensor)
                                                    : tensor.placement.strides;
  if (stridesOverlap(tensor))
    return makeError("strides overlap");
  if (getBitWidth(type) == 4 && !rowsStartOnBytes(tensor))
    return makeError("a row of 4-bit elements starts inside a byte");
  return tensor;
}

int64_t Tensor::getOuterExtent(size_t dim) const {
  return ceilDiv(dims[dim], placement.tag.getBlockSize(dim));
}

int64_t Tensor::getPaddedExtent(size_t dim) const {
  return roundUp(dims[dim], placement.tag.getBlockSize(dim));
}

Dims Tensor::getPaddedDims() const {
  Dims padded;
  for (size_t dim = 0; dim < getRank(); ++dim)
    padded.push_back(getPaddedExtent(dim));
  return padded;
}

void Tensor::mapToOffsets(size_t dim, std::span<int64_t> indices) const {
  int64_t stride = strides[dim];
  if (placement.tag.getBlockSize(dim) == 1) {
    for (int64_t &index : indices)
      index *= stride;
    return;
  }
  for (int64_t &index : indices) {
    int64_t offset = 0;
    int64_t step = 1;
    for (const Block &block : std::views::reverse(placement.tag.blocks)) {
      if (block.dim == dim) {
        offset += index % block.size * step;
        index /= block.size;
      }
      step *= block.size;
    }
    index = offset + (index * stride);
  }
}

bool Tensor::hasGaps() const {
  return isView() || getSpan(*this) > getVolume(getPaddedDims());
}

Dims Tensor::getCompensationDims(size_t index) const {
  Dims extents = getPaddedDims();
  for (size_t dim = 0; dim < getRank(); ++dim)
    if (!hasDim(placement.compensations[index].mask, dim))
      extents[dim] = 1;
  return extents;
}

int64_t Tensor::getCompensationByte(size_t index) const {
  if (index > 0)
    return getCompensationByte(index - 1) +
           (4 * getVolume(getCompensationDims(index - 1)));
  int64_t end = getDataBytes();
  // An RNN looks after the last layer's stride, also if there is one layer.
  if (placement.compensations.front().kind == CompensationKind::Rnn)
    end = std::max(end, getOuterExtent(0) * strides[0]);
  return roundUp(end, 4);
}

int64_t Tensor::getDataBytes() const {
  return getVolume(dims) == 0 ? 0 : toBytes(getOrigin() + getSpan(*this), type);
}

int64_t Tensor::getBufferBytes() const {
  if (placement.compensations.empty() || getVolume(dims) == 0)
    return getDataBytes();
  return getCompensationByte(placement.compensations.size());
}

int64_t Tensor::getUsefulBytes() const {
  int64_t elements = getVolume(isView() ? dims : getPaddedDims());
  int64_t bytes = toBytes(std::min(elements, getSpan(*this)), type);
  for (size_t index = 0; index < placement.compensations.size(); ++index)
    bytes += 4 * getVolume(getCompensationDims(index));
  return bytes;
}

bool Tensor::isSameAs(const Tensor &other) const {
  if (type != other.type || dims != other.dims ||
      placement.tag.blocks != other.placement.tag.blocks ||
      placement.offset != other.placement.offset ||
      !placement.compensations.empty() ||
      !other.placement.compensations.empty())
    return false;
  for (size_t dim = 0; dim < getRank(); ++dim)
    if (getOuterExtent(dim) > 1 && strides[dim] != other.strides[dim])
      return false;
  return true;
}

} // namespace gpuprim::bench
