// Sums in registers, then across the sub-group, then in SLM. The sums are of
// integers, so their order does not matter.
#include "ReductionEmitter.h"

#include "LaneMemory.h"

#include "gpuprim/Dialect/IR/KernelOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using ::gpuprim::CompensationKind;

namespace mlir::gpuprim {

namespace {

constexpr int64_t sumBytes = ::gpuprim::Reduction::sumBytes;

Value emitSumOffset(const KernelContext &kernel, size_t output,
                    const IndexExpr &slot) {
  int64_t first = static_cast<int64_t>(output) * kernel.plan.reduction->slots;
  return kernel.builder.emit((slot + first) * sumBytes);
}

/// A work-item's items share a partial sum if they add to the same slots.
struct Partials {
  explicit Partials(const KernelContext &kernel) {
    SmallVector<IndexExpr, 4> slots;
    for (const IndexExpr &item : kernel.dealItems(kernel.plan.main.items)) {
      IndexExpr slot = atItem(kernel.plan.reduction->slot, item);
      ofItem.push_back(llvm::find(slots, slot) - slots.begin());
      if (ofItem.back() == slots.size()) {
        slots.push_back(slot);
        firstItems.push_back(item);
      }
    }
  }

  SmallVector<size_t> ofItem;
  SmallVector<IndexExpr, 4> firstItems;
};

/// Neighbouring work-items with the same slot add to it once, together.
void addToSlot(const KernelContext &kernel, Value sum, size_t output,
               const IndexExpr &slot, const IndexExpr &item) {
  KernelBuilder &builder = kernel.builder;
  int64_t size = kernel.target.subGroupSize;
  // Shuffles only pay where many sub-groups would queue for the SLM.
  bool isContended = kernel.plan.groupSize > 8 * size;
  int64_t sharers =
      ::gpuprim::getUniformWidth(slot, ::gpuprim::ThreadVariable,
                                 kernel.plan.groupSize, isContended ? size : 1);
  for (int32_t distance = 1; distance < sharers; distance *= 2) {
    auto other = gpu::ShuffleOp::create(builder, sum, distance,
                                        static_cast<int32_t>(size),
                                        gpu::ShuffleMode::XOR);
    sum = arith::AddIOp::create(builder, sum, other.getShuffleResult());
  }
  IndexExpr isFirst = isAtMost(floorMod(kernel.getThread(), sharers), 0);
  builder.emitWhen(isFirst * isBelow(item, kernel.plan.main.items), [&] {
    AtomicAddOp::create(builder, sum, kernel.slm,
                        emitSumOffset(kernel, output, slot));
  });
}

void addPartial(const KernelContext &kernel, Value partial, size_t output,
                const IndexExpr &item) {
  KernelBuilder &builder = kernel.builder;
  const IndexExpr &slot = kernel.plan.reduction->slot;
  int64_t lanes = kernel.plan.main.width;
  int64_t sharers =
      ::gpuprim::getUniformWidth(slot, ::gpuprim::LaneVariable, lanes, lanes);
  for (int64_t first = 0; first < lanes; first += sharers) {
    Value sum = getLane(builder, partial, first);
    for (int64_t lane = first + 1; lane < first + sharers; ++lane)
      sum =
          arith::AddIOp::create(builder, sum, getLane(builder, partial, lane));
    addToSlot(kernel, sum, output,
              atItem(::gpuprim::getAtLane(slot, first), item), item);
  }
}

Value getEntry(KernelBuilder &builder, CompensationKind kind, Value sum) {
  if (kind == CompensationKind::RNN)
    return arith::BitcastOp::create(
        builder, sum.getType(),
        arith::SIToFPOp::create(builder, builder.getF32Type(), sum));
  int64_t factor = kind == CompensationKind::S8S8 ? -128 : -1;
  return arith::MulIOp::create(builder, sum,
                               builder.getConstant(sum.getType(), factor));
}

void writeTrailers(const KernelContext &kernel, const IndexExpr &slot) {
  KernelBuilder &builder = kernel.builder;
  const ::gpuprim::Reduction &reduction = *kernel.plan.reduction;
  IndexExpr isStored =
      isBelow(slot, reduction.slots) * atItem(reduction.isStored, slot);
  builder.emitWhen(isStored, [&] {
    for (const auto &[output, kind, byteOffset] : reduction.trailers) {
      Value sum = LoadOp::create(builder, builder.getI32Type(), kernel.slm,
                                 emitSumOffset(kernel, output, slot), sumBytes);
      Value entry = getEntry(builder, kind, sum);
      StoreOp::create(builder, entry, kernel.outputs[output],
                      builder.emit(atItem(byteOffset, slot)), sumBytes);
    }
  });
}

} // namespace

SmallVector<Value> beginReduction(const KernelContext &kernel) {
  KernelBuilder &builder = kernel.builder;
  int64_t sums = kernel.plan.reduction->slots *
                 static_cast<int64_t>(kernel.outputs.size());
  kernel.forEachItem(sums, [&](const IndexExpr &slot) {
    builder.emitWhen(isBelow(slot, sums), [&] {
      Value offset = emitSumOffset(kernel, 0, slot);
      StoreOp::create(builder, builder.emit(0), kernel.slm, offset, sumBytes);
    });
  });
  size_t count = Partials(kernel).firstItems.size() * kernel.outputs.size();
  Type type = getLanesType(builder.getI32Type(), kernel.plan.main.width);
  return SmallVector<Value>(count, builder.getConstant(type, 0));
}

SmallVector<Value> addToPartials(const KernelContext &kernel,
                                 ValueRange partials, ValueRange stored) {
  SmallVector<Value> sums = partials;
  size_t outputs = kernel.outputs.size();
  Partials shared(kernel);
  for (auto [position, lanes] : llvm::enumerate(stored)) {
    Value &sum = sums[(shared.ofItem[position / outputs] * outputs) +
                      (position % outputs)];
    sum = arith::AddIOp::create(
        kernel.builder, sum,
        arith::ExtSIOp::create(kernel.builder, sum.getType(), lanes));
  }
  return sums;
}

void finishReduction(const KernelContext &kernel, ValueRange partials) {
  gpu::BarrierOp::create(kernel.builder);
  size_t next = 0;
  Partials shared(kernel);
  for (const IndexExpr &item : shared.firstItems)
    for (size_t output = 0; output < kernel.outputs.size(); ++output)
      addPartial(kernel, partials[next++], output, item);
  gpu::BarrierOp::create(kernel.builder);
  kernel.forEachItem(kernel.plan.reduction->slots, [&](const IndexExpr &slot) {
    writeTrailers(kernel, slot);
  });
}

} // namespace mlir::gpuprim
