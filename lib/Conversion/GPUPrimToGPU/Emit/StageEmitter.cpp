// Loads chunks, realigns them across the sub-group, and stores them to SLM.
// A drain goes the other way.
#include "StageEmitter.h"

#include "LaneMemory.h"
#include "VectorBody.h"

#include "gpuprim/Dialect/IR/KernelOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::gpuprim {

IndexExpr StageEmitter::isNeeded(const IndexExpr &item) const {
  return stage.deal.has(item) * getAtItem(stage.isNeeded, item);
}

IndexExpr StageEmitter::isWhole(const IndexExpr &item) const {
  if (!stage.bufferBytes)
    return 1;
  return isAtMost(getAtItem(stage.source, item) + stage.chunkBytes,
                  *stage.bufferBytes);
}

SmallVector<Value> StageEmitter::load(const IndexExpr &step) {
  auto atStep = [&](const IndexExpr &expr) {
    return substitute(expr, ::gpuprim::StepVariable, step);
  };
  SmallVector<Value> chunks;
  for (const IndexExpr &item : stage.deal.items) {
    IndexExpr isLoaded = atStep(isNeeded(item) * isWhole(item));
    if (step != kernel.getStep() && step != 0)
      isLoaded *= isBelow(step, kernel.plan.steps);
    auto loadChunk = [&]() -> SmallVector<Value> {
      Value offset =
          emitSafeOffset(builder, atStep(getAtItem(stage.source, item)),
                         stage.isBranchFree ? isLoaded : 1);
      return {LoadOp::create(builder, getLanesType(wordType, words),
                             kernel.inputs[stage.input], offset,
                             stage.chunkBytes)};
    };
    chunks.push_back(
        builder.emitIf(stage.isBranchFree ? 1 : isLoaded, loadChunk).front());
  }
  return chunks;
}

/// The chunk in which the buffer ends, byte by byte.
Value StageEmitter::loadLastChunk() {
  IndexExpr start =
      floorDiv(*stage.bufferBytes, stage.chunkBytes) * stage.chunkBytes;
  Value last = builder.emit(*stage.bufferBytes - 1);
  unsigned bits = last.getType().getIntOrFloatBitWidth();
  int64_t count = floorMod(*stage.bufferBytes, stage.chunkBytes).range().high;
  SmallVector<Value> chunk(words, builder.getConstant(wordType, 0));
  for (int64_t position = 0; position < count; ++position) {
    Value offset = builder.createOrFold<arith::MinUIOp>(
        builder.emit(start + position, bits), last);
    Value byte = LoadOp::create(builder, builder.getI8Type(),
                                kernel.inputs[stage.input], offset, 1);
    Value widened = arith::ExtUIOp::create(builder, wordType, byte);
    Value placed = arith::ShLIOp::create(
        builder, widened, builder.getConstant(wordType, position % 4 * 8));
    chunk[position / 4] =
        arith::OrIOp::create(builder, chunk[position / 4], placed);
  }
  return joinLanes(builder, chunk);
}

SmallVector<Value> StageEmitter::patchLastChunk(ValueRange chunks) {
  Value any = builder.emitCondition(0);
  SmallVector<Value> isLast;
  for (const IndexExpr &item : stage.deal.items) {
    isLast.push_back(builder.emitCondition(
        isNeeded(item) *
        isBelow(*stage.bufferBytes,
                getAtItem(stage.source, item) + stage.chunkBytes)));
    any = builder.createOrFold<arith::OrIOp>(isLast.back(), any);
  }
  return builder.emitRarely(any, chunks, [&] {
    Value last = loadLastChunk();
    SmallVector<Value> patched;
    for (auto [takesLast, chunk] : llvm::zip(isLast, chunks))
      patched.push_back(arith::SelectOp::create(
          builder, spread(builder, takesLast, words), last, chunk));
    return patched;
  });
}

Value StageEmitter::shiftDown(Value chunk, const IndexExpr &bits) {
  Value next =
      gpu::ShuffleOp::create(builder, getLane(builder, chunk, 0), /*offset=*/1,
                             static_cast<int32_t>(kernel.plan.subGroupSize),
                             gpu::ShuffleMode::DOWN)
          .getShuffleResult();
  Value above = vector::ShuffleOp::create(
      builder, chunk, spread(builder, next, words),
      llvm::to_vector(llvm::seq<int64_t>(1, words + 1)));
  Value shift = builder.emit(bits, 32);
  Value low =
      arith::ShRUIOp::create(builder, chunk, spread(builder, shift, words));
  // A shift up by 32 is undefined, but this factor wraps around to 0.
  Value factor = arith::ShLIOp::create(builder, builder.emit(2, 32),
                                       builder.emit(31 - bits, 32));
  Value high =
      arith::MulIOp::create(builder, above, spread(builder, factor, words));
  return arith::AddIOp::create(builder, low, high);
}

void StageEmitter::store(SmallVector<Value> chunks) {
  if (stage.bufferBytes)
    chunks = patchLastChunk(chunks);
  for (auto [item, chunk] : llvm::zip(stage.deal.items, chunks)) {
    if (stage.shift != 0)
      chunk = shiftDown(chunk, getAtItem(stage.shift, item));
    builder.emitWhen(stage.deal.has(item) * stage.isStored, [&] {
      if (stage.savesWork)
        chunk =
            applyStageOp(builder, findStageOp(kernel.body, stage.input), chunk);
      storePieces(builder, chunk, kernel.slm, stage.store, item);
    });
  }
}

SmallVector<Value> loadStages(const KernelContext &kernel,
                              const ::gpuprim::Pass &pass,
                              const IndexExpr &step, const StageKeys &keys) {
  SmallVector<Value> chunks;
  for (const ::gpuprim::Stage &stage : pass.stages) {
    if (stage.takesKeys)
      kernel.builder.bindKeys(keys[stage.input]);
    chunks.append(StageEmitter(kernel, stage).load(step));
  }
  return chunks;
}

void emitDrains(const KernelContext &kernel) {
  using ::gpuprim::vectorBytes;
  KernelBuilder &builder = kernel.builder;
  if (!kernel.plan.drains.empty())
    gpu::BarrierOp::create(builder);
  for (const ::gpuprim::Drain &drain : kernel.plan.drains) {
    auto copy = [&](const IndexExpr &offset, Type type, int64_t bytes) {
      Value value =
          LoadOp::create(builder, type, kernel.slm,
                         builder.emit(offset + drain.slmOffset), bytes);
      StoreOp::create(builder, value, kernel.outputs[drain.output],
                      builder.emit(offset + drain.start), bytes);
    };
    for (const IndexExpr &item : drain.deal.items)
      builder.emitWhen(isAtMost((item + 1) * vectorBytes, drain.bytes), [&] {
        copy(item * vectorBytes, getLanesType(builder.getI32Type(), 4),
             vectorBytes);
      });
    // A work-group has a work-item for each byte that may be left.
    const IndexExpr &workItem = drain.deal.items.front();
    IndexExpr left = floorMod(drain.bytes, vectorBytes);
    builder.emitWhen(isBelow(workItem, left), [&] {
      copy(drain.bytes - left + workItem, builder.getI8Type(), 1);
    });
  }
}

void storeStages(const KernelContext &kernel, const ::gpuprim::Pass &pass,
                 ValueRange chunks, const StageKeys &keys) {
  for (const ::gpuprim::Stage &stage : pass.stages) {
    if (stage.takesKeys)
      kernel.builder.bindKeys(keys[stage.input]);
    size_t count = stage.deal.items.size();
    StageEmitter(kernel, stage).store(chunks.take_front(count));
    chunks = chunks.drop_front(count);
  }
}

} // namespace mlir::gpuprim
