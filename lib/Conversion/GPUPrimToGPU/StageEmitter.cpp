// Loads chunks, realigns them across the sub-group, and stores them to SLM.
#include "StageEmitter.h"

#include "LaneMemory.h"
#include "VectorBody.h"

#include "gpuprim/Dialect/IR/KernelOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::gpuprim {

StageEmitter::StageEmitter(const KernelContext &kernel,
                           const ::gpuprim::Stage &stage)
    : kernel(kernel), builder(kernel.builder), stage(stage),
      wordType(builder.getIntegerType(stage.getWordBytes() * 8)),
      words(stage.getWords()) {
  if (stage.shift == 0) {
    items = kernel.dealItems(stage.items);
    return;
  }
  // A sub-group's last work-item has no neighbour to take bits from. It loads
  // the next sub-group's first chunk, only to hand on a word of it.
  int64_t size = kernel.target.subGroupSize;
  IndexExpr lane = floorMod(kernel.getThread(), size);
  int64_t perRound = kernel.plan.groupSize / size * (size - 1);
  for (int64_t first = 0; first < stage.items; first += perRound)
    items.push_back(floorDiv(kernel.getThread(), size) * (size - 1) + lane +
                    first);
  storesItems = isBelow(lane, size - 1);
}

IndexExpr StageEmitter::isNeeded(const IndexExpr &item) const {
  return isBelow(item, stage.items) * atItem(stage.isNeeded, item);
}

IndexExpr StageEmitter::isWhole(const IndexExpr &item) const {
  if (!stage.bufferBytes)
    return 1;
  return isAtMost(atItem(stage.source, item) + stage.chunkBytes,
                  *stage.bufferBytes);
}

SmallVector<Value> StageEmitter::load(const IndexExpr &step) {
  auto atStep = [&](const IndexExpr &expr) {
    return substitute(expr, ::gpuprim::StepVariable, step);
  };
  SmallVector<Value> chunks;
  bool isBranchFree = kernel.loadsWithoutBranch(stage.input, stage.chunkBytes);
  for (const IndexExpr &item : items) {
    IndexExpr isLoaded = atStep(isNeeded(item) * isWhole(item));
    if (step != kernel.getStep() && step != 0)
      isLoaded *= isBelow(step, kernel.plan.steps);
    auto loadChunk = [&]() -> SmallVector<Value> {
      Value offset = emitSafeOffset(builder, atStep(atItem(stage.source, item)),
                                    isBranchFree ? isLoaded : 1);
      return {LoadOp::create(builder, getLanesType(wordType, words),
                             kernel.inputs[stage.input], offset,
                             stage.chunkBytes)};
    };
    chunks.push_back(
        builder.emitIf(isBranchFree ? 1 : isLoaded, loadChunk).front());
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
  for (const IndexExpr &item : items) {
    isLast.push_back(builder.emitCondition(
        isNeeded(item) *
        isBelow(*stage.bufferBytes,
                atItem(stage.source, item) + stage.chunkBytes)));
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
  Type type = chunk.getType();
  Value next =
      gpu::ShuffleOp::create(builder, getLane(builder, chunk, 0), /*offset=*/1,
                             static_cast<int32_t>(kernel.target.subGroupSize),
                             gpu::ShuffleMode::DOWN)
          .getShuffleResult();
  Value above = vector::ShuffleOp::create(
      builder, chunk, spread(builder, next, words),
      llvm::to_vector(llvm::seq<int64_t>(1, words + 1)));
  Value shift = spread(builder, builder.emit(bits, 32), words);
  Value low = arith::ShRUIOp::create(builder, chunk, shift);
  // Up by 32 - shift in two steps, since a shift by 32 is undefined.
  Value high =
      arith::ShLIOp::create(builder, above, builder.getConstant(type, 1));
  high = arith::ShLIOp::create(
      builder, high,
      arith::XOrIOp::create(builder, shift, builder.getConstant(type, 31)));
  return arith::OrIOp::create(builder, low, high);
}

void StageEmitter::store(SmallVector<Value> chunks) {
  if (stage.bufferBytes)
    chunks = patchLastChunk(chunks);
  Pieces pieces =
      splitIntoPieces(getSlmWrite(stage), kernel.target.vectorAlignment);
  for (auto [item, chunk] : llvm::zip(items, chunks)) {
    if (stage.shift != 0)
      chunk = shiftDown(chunk, atItem(stage.shift, item));
    builder.emitWhen(isBelow(item, stage.items) * storesItems, [&] {
      if (Operation *op = findStageOp(kernel.body, stage.input))
        chunk = applyStageOp(builder, op, chunk, words);
      storePieces(builder, chunk, kernel.slm, pieces, item);
    });
  }
}

} // namespace mlir::gpuprim
