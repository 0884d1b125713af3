// A tensor's dims, strides and size as index values. The formulas are those of
// Layout, which answers for tensors with no `?`.
#include "Geometry.h"

using namespace mlir;
using namespace mlir::gpuprim;
using ::gpuprim::Compensation;
using ::gpuprim::CompensationKind;

namespace {

class Measurer {
public:
  Measurer(SizeBuilder &sizes, const Geometry &geometry)
      : sizes(sizes), geometry(geometry), layout(getLayout(geometry.type)),
        outer(getOuterShape(sizes, geometry)),
        bits(getStorageBits(geometry.type)) {}

  Value getRequiredBytes() {
    if (!layout.compensation.empty())
      return unlessEmpty(getTrailersEnd());
    Value elements = layout.isView() || !layout.strides.empty()
                         ? unlessEmpty(getAddressedEnd())
                         : getDataElements();
    return bits < 8 ? sizes.ceilDiv(elements, 8 / bits)
                    : sizes.mul(elements, bits / 8);
  }

  SmallVector<Value> getPhysicalShape() {
    if (layout.isView())
      return {unlessEmpty(getAddressedEnd())};
    if (!layout.compensation.empty())
      return {unlessEmpty(getTrailersEnd())};
    if (!layout.strides.empty())
      return {unlessEmpty(getDataElements())};
    SmallVector<Value> shape;
    for (int dim : layout.order)
      shape.push_back(outer[dim]);
    for (const auto &block : layout.blocks)
      shape.push_back(sizes.constant(block.size));
    return shape;
  }

private:
  Value unlessEmpty(Value size) {
    return sizes.select(isEmpty(sizes, geometry), sizes.constant(0), size);
  }

  Value getPadded(int dim) {
    return sizes.mul(outer[dim], layout.getBlockSize(dim));
  }

  /// One past the last element, or past the padding that the tensor owns.
  Value getAddressedEnd() {
    SmallVector<Value> last;
    for (int dim : llvm::seq(layout.getRank()))
      last.push_back(
          sizes.add(layout.isView() ? geometry.dims[dim] : outer[dim], -1));

    Value end = sizes.constant(layout.getBlockVolume());
    if (layout.isView()) {
      end = sizes.add(geometry.offset, 1);
      int64_t step = 1;
      for (const auto &block : llvm::reverse(layout.blocks)) {
        end = sizes.add(
            end, sizes.mul(sizes.rem(last[block.dim], block.size), step));
        last[block.dim] = sizes.div(last[block.dim], block.size);
        step *= block.size;
      }
    }
    for (auto [index, stride] :
         llvm::zip_equal(last, getStrides(sizes, geometry)))
      end = sizes.add(end, sizes.mul(index, stride));
    return end;
  }

  Value getDataElements() {
    if (layout.strides.empty()) {
      Value elements = sizes.constant(layout.getBlockVolume());
      for (int dim : llvm::reverse(layout.order))
        elements = sizes.mul(elements, outer[dim]);
      return elements;
    }
    bool isRNN = !layout.compensation.empty() &&
                 layout.compensation.front().kind == CompensationKind::RNN;
    Value elements = getAddressedEnd();
    for (int dim : llvm::seq(layout.getRank())) {
      Value span = sizes.mul(outer[dim], geometry.strides[dim]);
      if (!isRNN || dim != 0)
        span =
            sizes.select(sizes.equal(outer[dim], 1), sizes.constant(0), span);
      elements = sizes.max(elements, span);
    }
    return elements;
  }

  Value getTrailersEnd() {
    Value entries = sizes.ceilDiv(getDataElements(), Compensation::kEntryBytes);
    for (const Compensation &trailer : layout.compensation) {
      Value length = sizes.constant(1);
      for (int dim : llvm::seq(layout.getRank()))
        if (trailer.keepsDim(dim))
          length = sizes.mul(length, getPadded(dim));
      entries = sizes.add(entries, length);
    }
    return sizes.mul(entries, Compensation::kEntryBytes);
  }

  SizeBuilder &sizes;
  const Geometry &geometry;
  Layout layout;
  SmallVector<Value> outer;
  int bits;
};

} // namespace

static SmallVector<Value> fillUnknowns(SizeBuilder &sizes,
                                       ArrayRef<int64_t> pattern,
                                       ArrayRef<Value> unknowns) {
  return llvm::map_to_vector(pattern, [&](int64_t number) {
    return ShapedType::isDynamic(number) ? unknowns.consume_front()
                                         : sizes.constant(number);
  });
}

SmallVector<Value> mlir::gpuprim::pickUnknowns(ArrayRef<int64_t> pattern,
                                               ArrayRef<Value> values) {
  SmallVector<Value> unknowns;
  for (auto [number, value] : llvm::zip_equal(pattern, values))
    if (ShapedType::isDynamic(number))
      unknowns.push_back(value);
  return unknowns;
}

Geometry mlir::gpuprim::makeGeometry(SizeBuilder &sizes, RankedTensorType type,
                                     const Unknowns &unknowns) {
  Layout layout = getLayout(type);
  Geometry geometry{.type = type,
                    .dims = fillUnknowns(sizes, type.getShape(), unknowns.dims),
                    .strides =
                        fillUnknowns(sizes, layout.strides, unknowns.strides)};
  if (layout.offset)
    geometry.offset = fillUnknowns(sizes, *layout.offset, unknowns.offset)[0];
  int64_t bytes =
      layout.getRequiredBytes(type.getShape(), getStorageBits(type));
  geometry.bytes = ShapedType::isDynamic(bytes)
                       ? Measurer(sizes, geometry).getRequiredBytes()
                       : sizes.constant(bytes);
  return geometry;
}

Unknowns mlir::gpuprim::getUnknowns(const Geometry &geometry) {
  Layout layout = getLayout(geometry.type);
  return {pickUnknowns(geometry.type.getShape(), geometry.dims),
          pickUnknowns(layout.strides, geometry.strides),
          layout.offset == ShapedType::kDynamic ? geometry.offset : Value()};
}

SmallVector<Value> mlir::gpuprim::getOuterShape(SizeBuilder &sizes,
                                                const Geometry &geometry) {
  Layout layout = getLayout(geometry.type);
  return llvm::map_to_vector(llvm::seq(layout.getRank()), [&](int dim) {
    return sizes.ceilDiv(geometry.dims[dim], layout.getBlockSize(dim));
  });
}

SmallVector<Value> mlir::gpuprim::getStrides(SizeBuilder &sizes,
                                             const Geometry &geometry) {
  if (!geometry.strides.empty())
    return geometry.strides;
  Layout layout = getLayout(geometry.type);
  SmallVector<Value> outer = getOuterShape(sizes, geometry);
  SmallVector<Value> strides(outer.size());
  Value step = sizes.constant(layout.getBlockVolume());
  for (int dim : llvm::reverse(layout.order)) {
    strides[dim] = step;
    step = sizes.mul(step, outer[dim]);
  }
  return strides;
}

SmallVector<Value>
mlir::gpuprim::getPhysicalUnknowns(SizeBuilder &sizes,
                                   const Geometry &geometry) {
  std::vector<int64_t> pattern =
      getLayout(geometry.type)
          .getPhysicalShape(geometry.type.getShape(),
                            getStorageBits(geometry.type));
  if (ShapedType::isStaticShape(pattern))
    return {};
  return pickUnknowns(pattern, Measurer(sizes, geometry).getPhysicalShape());
}

Value mlir::gpuprim::isEmpty(SizeBuilder &sizes, const Geometry &geometry) {
  return sizes.anyOf(llvm::map_to_vector(
      geometry.dims, [&](Value dim) { return sizes.equal(dim, 0); }));
}

bool mlir::gpuprim::mayHaveGaps(RankedTensorType type) {
  return getLayout(type).mayHaveGaps(type.getShape());
}

bool mlir::gpuprim::coincides(const Geometry &input, AffineMap map,
                              const Geometry &output, const EqualSizes &equal) {
  ArrayRef<int64_t> shape = output.type.getShape();
  if (input.type.getShape() != shape ||
      getStorageBits(input.type) != getStorageBits(output.type))
    return false;
  for (auto [dim, index] : llvm::enumerate(map.getResults()))
    if (!equal.areEqual(input.dims[dim], output.dims[dim]) ||
        (shape[dim] != 1 && index != getAffineDimExpr(dim, map.getContext())))
      return false;
  Layout read = getLayout(input.type);
  Layout written = getLayout(output.type);
  if (!read.isDynamic() && !written.isDynamic())
    return haveSamePlacement(read, written, shape);
  return read == written && input.strides == output.strides &&
         input.offset == output.offset;
}
