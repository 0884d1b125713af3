// Combines across the sub-group by shuffles, and across sub-groups in SLM.
#include "RowCombiner.h"

#include "LaneMemory.h"
#include "VectorBody.h"

#include "gpuprim/Dialect/IR/KernelOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::gpuprim {

namespace {

class RowCombiner {
public:
  RowCombiner(const KernelContext &kernel, size_t phase)
      : kernel(kernel), builder(kernel.builder), rows(*kernel.plan.rows),
        phase(phase),
        reductions(kernel.analysis.getPhases()[phase].reductions) {}

  SmallVector<Value> run(SmallVector<Value> partials) {
    partials = shuffleAll(std::move(partials), rows.shuffles);
    if (rows.slots == 0)
      return partials;
    builder.emitWhen(rows.written.exists,
                     [&] { writeSlots(rows.written, partials); });
    gpu::BarrierOp::create(builder);
    for (const ::gpuprim::Rows::Relay &relay : rows.relays)
      builder.emitRarely(builder.emitCondition(relay.first.exists), {}, [&] {
        emitRelay(relay, partials);
        return SmallVector<Value>();
      });
    if (!rows.relays.empty())
      gpu::BarrierOp::create(builder);
    SmallVector<Value> first =
        readSlots(rows.read.front(), partials, rows.sweep.width);
    return shuffleAll(addSlots(ArrayRef(rows.read).drop_front(), first),
                      rows.laterShuffles);
  }

private:
  using Slot = ::gpuprim::Rows::Slot;

  void emitRelay(const ::gpuprim::Rows::Relay &relay, ValueRange partials) {
    Slot first{relay.first.number, 1};
    writeSlots(first, builder.emitLoop(
                          ::gpuprim::RoundVariable, rows.relayRounds,
                          readSlots(first, partials, 1), [&](ValueRange soFar) {
                            return addSlots(relay.others, soFar);
                          }));
  }

  SmallVector<Value> addSlots(ArrayRef<Slot> slots, SmallVector<Value> soFar) {
    for (const Slot &slot : slots) {
      SmallVector<Value> next =
          combine(soFar, readSlots(slot, soFar, countLanes(soFar.front())));
      if (slot.exists != 1)
        for (auto [value, old] : llvm::zip_equal(next, soFar))
          value = createOnLanes<arith::SelectOp>(
              builder, builder.emitCondition(slot.exists), value, old);
      soFar = std::move(next);
    }
    return soFar;
  }

  SmallVector<Value> combine(ValueRange own, ValueRange others) {
    return mapReductions(reductions, own, [&](ReduceOp op, ValueRange soFar) {
      ValueRange values = others.take_front(soFar.size());
      others = others.drop_front(soFar.size());
      return emitCombiner(builder, op, soFar, values);
    });
  }

  Value mapLanes(int64_t lanes, function_ref<Value(int64_t)> getLane) {
    return joinLanes(builder, llvm::map_to_vector(llvm::seq(lanes), getLane));
  }

  /// A shuffle moves 32 bits.
  Value shuffleBits(Value bits, int64_t distance) {
    Type type = bits.getType();
    if (type.isInteger(32))
      return gpu::ShuffleOp::create(
                 builder, bits, static_cast<int32_t>(distance),
                 static_cast<int32_t>(kernel.plan.subGroupSize),
                 gpu::ShuffleMode::XOR)
          .getShuffleResult();
    auto shuffleLow = [&](Value wide) -> Value {
      Value low = arith::TruncIOp::create(builder, builder.getI32Type(), wide);
      return arith::ExtUIOp::create(builder, type, shuffleBits(low, distance));
    };
    Value half = builder.getConstant(type, 32);
    Value low = shuffleLow(bits);
    Value high = shuffleLow(arith::ShRUIOp::create(builder, bits, half));
    return arith::OrIOp::create(builder, low,
                                arith::ShLIOp::create(builder, high, half));
  }

  SmallVector<Value> shuffleAll(SmallVector<Value> partials,
                                ArrayRef<int64_t> distances) {
    for (int64_t distance : distances) {
      auto shuffle = [&](Value partial) {
        Value bits = toStoredBits(builder, partial);
        Value moved = mapLanes(rows.sweep.width, [&](int64_t lane) {
          return shuffleBits(getLane(builder, bits, lane), distance);
        });
        return fromStoredBits(builder, moved, getElementTypeOrSelf(partial));
      };
      partials = combine(partials, llvm::map_to_vector(partials, shuffle));
    }
    return partials;
  }

  static int64_t getBytes(Value partial) {
    return getElementTypeOrSelf(partial).getIntOrFloatBitWidth() / 8;
  }

  IndexExpr getOffset(const Slot &slot, size_t number, Value partial,
                      int64_t lane) const {
    return getAtLane(slot.number, lane) * getBytes(partial) +
           rows.slotOffsets[phase][number];
  }

  void writeSlots(const Slot &slot, ValueRange partials) {
    for (auto [number, partial] : llvm::enumerate(partials)) {
      Value bits = toStoredBits(builder, partial);
      for (int64_t lane : llvm::seq(countLanes(partial))) {
        Value offset = builder.emit(getOffset(slot, number, partial, lane));
        StoreOp::create(builder, getLane(builder, bits, lane), kernel.slm,
                        offset, getBytes(partial));
      }
    }
  }

  /// The values have the element types of `partials`.
  SmallVector<Value> readSlots(const Slot &slot, ValueRange partials,
                               int64_t lanes) {
    SmallVector<Value> values;
    for (Value partial : partials) {
      int64_t bytes = getBytes(partial);
      Value bits = mapLanes(lanes, [&](int64_t lane) -> Value {
        Value offset =
            builder.emit(getOffset(slot, values.size(), partial, lane));
        // Nothing writes the value's last slot meanwhile.
        if (slot.exists != 1)
          offset = arith::SelectOp::create(
              builder, builder.emitCondition(slot.exists), offset,
              builder.emit(
                  getOffset({rows.slots - 1}, values.size(), partial, 0)));
        return LoadOp::create(builder, builder.getIntegerType(bytes * 8),
                              kernel.slm, offset, bytes);
      });
      values.push_back(
          fromStoredBits(builder, bits, getElementTypeOrSelf(partial)));
    }
    return values;
  }

  const KernelContext &kernel;
  KernelBuilder &builder;
  const ::gpuprim::Rows &rows;
  size_t phase;
  ArrayRef<ReduceOp> reductions;
};

} // namespace

SmallVector<Value>
mapReductions(ArrayRef<ReduceOp> reductions, ValueRange partials,
              function_ref<SmallVector<Value>(ReduceOp, ValueRange)> update) {
  SmallVector<Value> updated;
  for (ReduceOp op : reductions)
    updated.append(
        update(op, partials.slice(updated.size(), op.getNumResults())));
  return updated;
}

SmallVector<Value> combineRows(const KernelContext &kernel, size_t phase,
                               SmallVector<Value> partials) {
  if (partials.empty())
    return {};
  return RowCombiner(kernel, phase).run(std::move(partials));
}

} // namespace mlir::gpuprim
