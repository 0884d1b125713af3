// Puts the code of a work-group that does not reduce together, from its stages
// and sweeps.
#include "ItemEmitter.h"
#include "StageEmitter.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::gpuprim {

/// Items that are active together share a branch, so that the driver can share
/// what they compute alike.
static void emitItems(SweepEmitter &sweep, ArrayRef<Operation *> ops,
                      ArrayRef<IndexExpr> items,
                      MutableArrayRef<SweepEmitter::Prefetched> prefetched) {
  if (items.empty())
    return;
  ItemEmitter shared(sweep, items.front(), /*isLive=*/1, {});
  if (items.size() > 1)
    shared.computeShared(ops);
  for (size_t next = 0; next < items.size();) {
    size_t first = next;
    IndexExpr isActive = sweep.isActive(items[first]);
    while (next < items.size() && sweep.isActive(items[next]) == isActive)
      ++next;
    sweep.kernel.builder.emitWhen(isActive, [&] {
      for (size_t number : llvm::seq(first, next)) {
        ItemEmitter emitter(sweep, items[number], /*isLive=*/1,
                            std::move(prefetched[number]));
        emitter.inherit(shared);
        emitter.takeFault(shared);
        emitter.compute(ops);
        emitter.store();
        shared.takeFault(emitter);
      }
      // A branch after each item would keep the next one's loads waiting.
      shared.reportFaults();
    });
  }
}

/// A bad key is not reported here, since the sweeps check it again.
static StageKeys computeStageKeys(const KernelContext &kernel,
                                  const ::gpuprim::Pass &pass) {
  if (!pass.origin)
    return {};
  StageKeys keys(kernel.inputs.size());
  SweepEmitter sweep(kernel, *pass.origin);
  ItemEmitter origin(sweep, 0, /*isLive=*/1, {});
  for (const ::gpuprim::Stage &stage : pass.stages)
    if (stage.takesKeys)
      keys[stage.input] = origin.computeKeys(stage.input);
  return keys;
}

static void emitPass(const KernelContext &kernel, const ::gpuprim::Pass &pass) {
  KernelBuilder &builder = kernel.builder;
  SmallVector<Value> stored;
  for (auto [value, store] :
       llvm::zip_equal(kernel.body.back().getOperands(), pass.main.stores))
    if (store.isUsed())
      stored.push_back(value);
  SmallVector<Operation *> ops = kernel.analysis.findWork(stored).ops;
  StageKeys keys = computeStageKeys(kernel, pass);
  SmallVector<Value> chunks = loadStages(kernel, pass, 0, keys);
  SweepEmitter main(kernel, pass.main);
  ArrayRef<IndexExpr> items = pass.main.deal.items;
  std::vector<SweepEmitter::Prefetched> prefetched;
  for (const IndexExpr &item : items)
    prefetched.push_back(main.prefetch(item));

  storeStages(kernel, pass, chunks, keys);
  if (!pass.stages.empty())
    gpu::BarrierOp::create(builder);

  emitItems(main, ops, items, prefetched);
  for (const ::gpuprim::Sweep &edge : pass.edges) {
    builder.emitRarely(builder.emitCondition(edge.isNeeded), {}, [&] {
      SweepEmitter emitter(kernel, edge);
      builder.emitDeal(edge.deal, [&](const IndexExpr &item) {
        SweepEmitter::Prefetched none;
        emitItems(emitter, ops, item, none);
      });
      return SmallVector<Value>();
    });
  }
}

void emitTile(const KernelContext &kernel) {
  bool isSlmInUse = false;
  for (const ::gpuprim::Pass &pass : kernel.plan.passes) {
    if (!pass.stages.empty() && std::exchange(isSlmInUse, true))
      gpu::BarrierOp::create(kernel.builder);
    emitPass(kernel, pass);
  }
}

} // namespace mlir::gpuprim
