// Emits a stage: the copy of an input's footprint to SLM.
#pragma once

#include "KernelContext.h"

namespace mlir::gpuprim {

/// Loading and storing are apart so that a kernel can have all of its loads in
/// flight before it waits for the first.
class StageEmitter {
public:
  StageEmitter(const KernelContext &kernel, const ::gpuprim::Stage &stage)
      : kernel(kernel), builder(kernel.builder), stage(stage),
        wordType(builder.getIntegerType(stage.getWordBytes() * 8)),
        words(stage.getWords()) {}

  /// Returns the work-item's chunks for a step, which may be past the last.
  SmallVector<Value> load(const IndexExpr &step);
  /// Writes to SLM the chunks that `load` gave for the current step.
  void store(SmallVector<Value> chunks);

private:
  IndexExpr isNeeded(const IndexExpr &item) const;
  /// Whether the whole chunk lies in the buffer.
  IndexExpr isWhole(const IndexExpr &item) const;
  Value loadLastChunk();
  SmallVector<Value> patchLastChunk(ValueRange chunks);
  Value shiftDown(Value chunk, const IndexExpr &bits);

  const KernelContext &kernel;
  KernelBuilder &builder;
  const ::gpuprim::Stage &stage;
  Type wordType;
  int64_t words;
};

/// By input, for the stages that take keys.
using StageKeys = SmallVector<SmallVector<Value>>;

/// The same for all stages of a pass, with their chunks in one list.
SmallVector<Value> loadStages(const KernelContext &kernel,
                              const ::gpuprim::Pass &pass,
                              const IndexExpr &step,
                              const StageKeys &keys = {});
void storeStages(const KernelContext &kernel, const ::gpuprim::Pass &pass,
                 ValueRange chunks, const StageKeys &keys = {});

void emitDrains(const KernelContext &kernel);

} // namespace mlir::gpuprim
