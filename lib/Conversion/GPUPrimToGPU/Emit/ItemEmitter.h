// Computes and stores one item of a sweep.
#pragma once

#include "SweepEmitter.h"

#include "gpuprim/Dialect/Utils/Summaries.h"

namespace mlir::gpuprim {

class ItemEmitter {
public:
  /// Where `isLive` fails, the item computes from arbitrary values and touches
  /// nothing. `row` has the values that are per row, unless this item does.
  ItemEmitter(SweepEmitter &emitter, IndexExpr item, IndexExpr isLive,
              SweepEmitter::Prefetched prefetched, ItemEmitter *row = nullptr)
      : emitter(emitter), kernel(emitter.kernel), sweep(emitter.sweep),
        builder(kernel.builder), item(std::move(item)),
        isLive(std::move(isLive)), prefetched(std::move(prefetched)), row(row) {
  }

  /// Runs those of the body's `ops` that have not run yet.
  void compute(ArrayRef<Operation *> ops);
  /// Runs those of `ops` that give the same for all of a work-item's items.
  void computeShared(ArrayRef<Operation *> ops);
  /// Starts with what `first` has computed so far.
  void inherit(const ItemEmitter &first) { values = first.values; }
  /// An input is read where it is first used.
  Value get(Value original);
  void set(Value original, Value lanes) { values[original] = lanes; }

  /// The keys of the gather from `input`. One that is out of range gives 0.
  SmallVector<Value> computeKeys(size_t input);

  /// Adds the item's points to the partial results of a work-item's rows.
  SmallVector<Value> accumulate(ReduceOp op, ValueRange partials);

  /// The same points, each a summary of itself or of nothing, for a reduction
  /// that merges summaries.
  SmallVector<Summary> listSummaries(ReduceOp op);

  /// Stores the sweep's outputs.
  void store();
  /// Reports a fault, if what has run since the last call met one.
  void reportFaults();
  /// Takes over what `earlier` has not reported. This item has no fault yet.
  void takeFault(ItemEmitter &earlier) {
    fault = std::exchange(earlier.fault, {});
  }

private:
  Value read(size_t input, const LaneKeys &keys = {});
  Value computeOne(Operation &op);
  bool isDoneByStage(Operation &op) const;
  template <typename KeyedOp>
  LaneKeys checkKeys(KeyedOp op, ArrayRef<IndexExpr> extents,
                     const IndexExpr &isChecked);
  /// Notes a fault of `op` in the lanes where `holds` fails and `applies`
  /// holds.
  void check(Operation *op, Value holds, const IndexExpr &applies);
  /// For each of a row's lanes in turn, a vector of that lane of each row.
  SmallVector<Value> splitByTurn(Value lanes);
  /// The values of `op` for each turn. Where `holds` is set and fails, its
  /// inits.
  SmallVector<SmallVector<Value>> listTurns(ReduceOp op, Value holds);

  SweepEmitter &emitter;
  const KernelContext &kernel;
  const ::gpuprim::Sweep &sweep;
  KernelBuilder &builder;
  IndexExpr item;
  IndexExpr isLive;
  SweepEmitter::Prefetched prefetched;
  ItemEmitter *row;
  DenseMap<Value, Value> values;
  /// What to store in the fault word, or 0. Null if nothing can have failed.
  Value fault;
};

} // namespace mlir::gpuprim
