// What every part of a kernel's emitter needs.
#pragma once

#include "KernelBuilder.h"

#include "gpuprim/Dialect/IR/FusedOps.h"
#include "gpuprim/Planner/Problem.h"
#include "gpuprim/Planner/Target.h"
#include "gpuprim/Support/Checked.h"

namespace mlir::gpuprim {

struct KernelContext {
  KernelBuilder &builder;
  const ::gpuprim::Problem &problem;
  const ::gpuprim::Plan &plan;
  const ::gpuprim::Target &target;
  Block &body;
  ValueRange inputs;
  ValueRange outputs;
  Value slm;

  IndexExpr getThread() const {
    return IndexExpr::variable(::gpuprim::ThreadVariable,
                               {0, plan.groupSize - 1});
  }

  /// Whether a work-item with nothing to load had better read the first `bytes`
  /// of the input than branch around the load.
  bool loadsWithoutBranch(size_t input, int64_t bytes) const {
    return target.branchesAwaitLoads &&
           plan.inputBytes[input].range().low >= bytes;
  }

  IndexExpr getStep() const {
    return IndexExpr::variable(::gpuprim::StepVariable,
                               {0, (plan.steps - 1).range().high});
  }

  /// The work-item's share of `count` items. The last may be past the end.
  SmallVector<IndexExpr, 4> dealItems(int64_t count) const {
    SmallVector<IndexExpr, 4> items;
    for (int64_t first = 0; first < count; first += plan.groupSize)
      items.push_back(getThread() + first);
    return items;
  }

  /// Runs `emitItem` in a loop over the work-item's share of `count` items.
  void forEachItem(int64_t count,
                   function_ref<void(const IndexExpr &)> emitItem) const {
    int64_t rounds = ::gpuprim::ceilDiv(count, plan.groupSize);
    IndexExpr round =
        IndexExpr::variable(::gpuprim::LoopVariable, {0, rounds - 1});
    builder.emitLoop(::gpuprim::LoopVariable, rounds, {}, [&](ValueRange) {
      emitItem(getThread() + round * plan.groupSize);
      return SmallVector<Value>();
    });
  }
};

} // namespace mlir::gpuprim
