// Lays out a function's constant tensors in one run of bytes.
#include "ConstantPool.h"

#include "gpuprim/Dialect/IR/Signature.h"
#include "gpuprim/Dialect/IR/TensorTypes.h"
#include "gpuprim/Support/Checked.h"

#include "mlir/IR/DialectResourceBlobManager.h"

#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace mlir::gpuprim;
using ::gpuprim::Compensation;
using ::gpuprim::CompensationKind;

/// Half of what a FlatBuffer can hold, which leaves room for the kernels.
constexpr int64_t maxPoolBytes = int64_t{1} << 30;

static FailureOr<DenseElementsAttr> getValues(arith::ConstantOp op) {
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(op.getValue()))
    return DenseElementsAttr(dense);
  auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue());
  if (!resource)
    return op.emitOpError("must hold a dense or dense_resource value");
  // A resource holds a byte for each i1.
  ShapedType type = resource.getType();
  if (type.getElementType().isInteger(1))
    type = type.clone(IntegerType::get(op.getContext(), 8));
  bool isSplat = false;
  if (!DenseElementsAttr::isValidRawBuffer(type, resource.getData(), isSplat))
    return op.emitOpError("has a resource of ")
           << resource.getData().size() << " bytes, which does not fit "
           << resource.getType();
  return DenseElementsAttr::getFromRawBuffer(type, resource.getData());
}

/// Calls `visit` with each element's row-major position and logical index.
static void forEachIndex(ShapedType type,
                         function_ref<void(int64_t, ArrayRef<int64_t>)> visit) {
  SmallVector<int64_t> index(type.getRank());
  for (int64_t position : llvm::seq(type.getNumElements())) {
    visit(position, index);
    for (int64_t dim : llvm::reverse(llvm::seq(type.getRank()))) {
      if (++index[dim] < type.getDimSize(dim))
        break;
      index[dim] = 0;
    }
  }
}

/// MLIR stores each element in a whole number of bytes, but an i1 in a bit.
static const char *getElement(DenseElementsAttr values, int64_t position) {
  if (values.getElementType().isInteger(1))
    return *(values.value_begin<bool>() + position) ? "\1" : "\0";
  int64_t size = ::gpuprim::ceilDiv(getStorageBits(values.getType()), 8);
  return values.getRawData().data() + (values.isSplat() ? 0 : position * size);
}

static void writeElements(DenseElementsAttr values, const Layout &layout,
                          char *bytes) {
  ShapedType type = values.getType();
  int64_t bits = getStorageBits(type);
  forEachIndex(type, [&](int64_t position, ArrayRef<int64_t> index) {
    int64_t bit = layout.getElementOffset(type.getShape(), index) * bits;
    const char *element = getElement(values, position);
    if (bits >= 8)
      std::copy_n(element, bits / 8, bytes + (bit / 8));
    else
      bytes[bit / 8] =
          static_cast<char>(bytes[bit / 8] | ((*element & 0xF) << (bit % 8)));
  });
}

static uint32_t encodeCompensation(CompensationKind kind, int64_t sum) {
  if (kind == CompensationKind::RNN)
    return llvm::bit_cast<uint32_t>(static_cast<float>(sum));
  return static_cast<uint32_t>(kind == CompensationKind::S8S8 ? -128 * sum
                                                              : -sum);
}

static void writeTrailer(DenseElementsAttr values, const Layout &layout,
                         size_t trailer, char *bytes) {
  ArrayRef<int64_t> shape = values.getType().getShape();
  const Compensation &compensation = layout.compensation[trailer];
  std::vector<int64_t> padded = layout.getPaddedShape(shape);
  std::vector<int64_t> sums(layout.getTrailerLength(shape, trailer));
  forEachIndex(
      values.getType(), [&](int64_t position, ArrayRef<int64_t> index) {
        int64_t entry = 0;
        for (int dim : llvm::seq(layout.getRank()))
          if (compensation.keepsDim(dim))
            entry = (entry * padded[dim]) + index[dim];
        sums[entry] += static_cast<int8_t>(*getElement(values, position));
      });
  char *next = bytes + layout.getTrailerOffset(shape, trailer);
  for (int64_t sum : sums) {
    llvm::support::endian::write32le(
        next, encodeCompensation(compensation.kind, sum));
    next += Compensation::kEntryBytes;
  }
}

FailureOr<ConstantPool>
mlir::gpuprim::buildConstantPool(ArrayRef<arith::ConstantOp> constants) {
  ConstantPool pool;
  for (arith::ConstantOp op : constants) {
    auto type = cast<RankedTensorType>(op.getType());
    Layout layout = getLayout(type);
    if (layout.repeatsElements(type.getShape()))
      return op.emitOpError(
          "cannot have stride 0, as each value needs a place");
    int64_t offset =
        ::gpuprim::roundUp(std::ssize(pool.bytes), defaultAlignment);
    // A free op may view the gap that follows the last element.
    int bits = getStorageBits(type);
    int64_t size = std::max(layout.getRequiredBytes(type.getShape(), bits),
                            layout.getByteSize(type.getShape(), bits));
    if (size > maxPoolBytes - offset)
      return op.emitOpError("brings the function's constants past 1 GiB; pass "
                            "large tensors as arguments");
    FailureOr<DenseElementsAttr> values = getValues(op);
    if (failed(values))
      return failure();

    pool.offsets.push_back(offset);
    pool.bytes.resize(offset + size);
    char *bytes = pool.bytes.data() + offset;
    writeElements(*values, layout, bytes);
    for (size_t trailer : llvm::seq(layout.compensation.size()))
      writeTrailer(*values, layout, trailer, bytes);
  }
  return pool;
}
