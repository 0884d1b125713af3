// Runs the body on an item's lanes, and checks its keys and assertions.
#include "ItemEmitter.h"

#include "VectorBody.h"

#include "gpuprim/Dialect/IR/KernelOps.h"
#include "gpuprim/Dialect/Utils/BodyChecks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::gpuprim {

static Value negate(KernelBuilder &builder, Value condition) {
  return arith::XOrIOp::create(builder, condition,
                               builder.getConstant(condition.getType(), 1));
}

Value ItemEmitter::read(size_t input, const LaneKeys &keys) {
  bool isLoaded = !prefetched.empty() && !prefetched[input].empty();
  Value bits = unpackPieces(builder,
                            isLoaded ? prefetched[input]
                                     : emitter.load(input, item, isLive, keys),
                            sweep.loads[input].pieces, item, keys);
  return fromStoredBits(builder, bits,
                        getElementTypeOrSelf(kernel.body.getArgument(input)));
}

Value ItemEmitter::get(Value original) {
  if (Value known = values.lookup(original))
    return known;
  Value lanes;
  if (row && kernel.analysis.isPerRow(original)) {
    lanes = row->get(original);
    if (countLanes(lanes) > 1)
      lanes = pickLanes(builder, lanes, sweep.width, [&](int64_t lane) {
        return kernel.plan.rows->rowOfLane[lane];
      });
  } else {
    lanes = read(cast<BlockArgument>(original).getArgNumber());
  }
  return values[original] = lanes;
}

void ItemEmitter::check(Operation *op, Value holds, const IndexExpr &applies) {
  Value fails = createOnLanes<arith::AndIOp>(
      builder, negate(builder, holds),
      emitter.emitCondition(applies * sweep.isPoint * isLive, item));
  Value any = getLane(builder, fails, 0);
  for (int64_t lane : llvm::seq<int64_t>(1, countLanes(fails)))
    any = arith::OrIOp::create(builder, any, getLane(builder, fails, lane));
  auto number = static_cast<int64_t>(kernel.firstFault +
                                     kernel.analysis.getNumber(op) + 1);
  // The first fault stands, since it may cause the later ones.
  Value code = arith::SelectOp::create(builder, any, builder.emit(number),
                                       builder.emit(0));
  if (fault)
    code = arith::SelectOp::create(
        builder,
        arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, fault,
                              builder.emit(0)),
        fault, code);
  fault = code;
}

void ItemEmitter::reportFaults() {
  if (!fault)
    return;
  Value failed = arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, fault,
                                       builder.emit(0));
  builder.emitRarely(failed, {}, [&] {
    StoreOp::create(builder, fault, kernel.faultWord, builder.emit(0), 4);
    return SmallVector<Value>();
  });
  fault = {};
}

/// Keys are checked in all their 64 bits, before an address narrows them.
template <typename KeyedOp>
LaneKeys ItemEmitter::checkKeys(KeyedOp op, ArrayRef<IndexExpr> extents,
                                const IndexExpr &isChecked) {
  LaneKeys checked;
  for (auto [original, extent] : llvm::zip_equal(op.getKeys(), extents)) {
    Value key = get(original);
    Value isInside = arith::CmpIOp::create(
        builder, arith::CmpIPredicate::ult, key,
        spread(builder, builder.emit(extent, 64), countLanes(key)));
    checked.keys.push_back(arith::SelectOp::create(
        builder, isInside, key, builder.getConstant(key.getType(), 0)));
    checked.isValid =
        checked.isValid
            ? createOnLanes<arith::AndIOp>(builder, checked.isValid, isInside)
            : isInside;
  }
  Value passes = checked.isValid;
  if (op.getMask()) {
    Value mask = get(op.getMask());
    passes =
        createOnLanes<arith::OrIOp>(builder, passes, negate(builder, mask));
    checked.isValid =
        createOnLanes<arith::AndIOp>(builder, checked.isValid, mask);
  }
  check(op, passes, isChecked);
  return checked;
}

SmallVector<Value> ItemEmitter::computeKeys(size_t input) {
  auto gather = cast<GatherOp>(*kernel.body.getArgument(input).user_begin());
  compute(kernel.analysis.findSources(gather->getOperands().drop_front()).ops);
  return checkKeys(gather, kernel.plan.inputs[input].keyExtents, 0).keys;
}

bool ItemEmitter::isDoneByStage(Operation &op) const {
  const auto *element =
      llvm::find_if(op.getOpOperands(), [](OpOperand &operand) {
        return isa<BlockArgument>(operand.get());
      });
  if (element == op.getOpOperands().end())
    return false;
  size_t input = cast<BlockArgument>(element->get()).getArgNumber();
  return sweep.loads[input].isStaged && findStageOp(kernel.body, input) == &op;
}

/// Returns null for an op that needs nothing of the item but its operands.
Value ItemEmitter::computeOne(Operation &op) {
  if (isa<IndexOp>(op))
    return emitter.emitIndex(sweep.indices[kernel.analysis.getNumber(&op)],
                             item);
  if (isa<InsideOp>(op))
    return emitter.emitCondition(sweep.indices[kernel.analysis.getNumber(&op)],
                                 item);
  if (auto scalar = dyn_cast<ScalarOp>(op))
    return fromStoredBits(builder,
                          kernel.scalars[kernel.analysis.getNumber(&op)],
                          scalar.getType());
  if (auto gather = dyn_cast<GatherOp>(op)) {
    size_t input = cast<BlockArgument>(gather.getInput()).getArgNumber();
    return read(input, checkKeys(gather, kernel.plan.inputs[input].keyExtents,
                                 sweep.loads[input].checksKeys));
  }
  if (isDoneByStage(op))
    return get(*llvm::find_if(op.getOperands(), llvm::IsaPred<BlockArgument>));
  return {};
}

void ItemEmitter::compute(ArrayRef<Operation *> ops) {
  for (Operation *op : ops) {
    if (isa<cf::AssertOp>(op)) {
      check(op, get(op->getOperand(0)), 1);
      continue;
    }
    if (isa<ScatterOp>(op) || values.contains(op->getResult(0)))
      continue;
    if (Value lanes = computeOne(*op)) {
      values[op->getResult(0)] = lanes;
      continue;
    }
    Operation *clone =
        cloneOnLanes(builder, *op,
                     llvm::map_to_vector(op->getOperands(), [&](Value operand) {
                       return get(operand);
                     }));
    for (auto [original, result] :
         llvm::zip_equal(op->getResults(), clone->getResults()))
      values[original] = result;
  }
}

void ItemEmitter::computeShared(ArrayRef<Operation *> ops) {
  auto isShared = [&](Value value) {
    auto element = dyn_cast<BlockArgument>(value);
    return element ? sweep.loads[element.getArgNumber()].timing ==
                         ::gpuprim::Load::Timing::Once
                   : values.contains(value);
  };
  for (Operation *op : ops) {
    bool differs =
        isa<IndexOp, InsideOp>(op) &&
        !isSameForAll(sweep.indices[kernel.analysis.getNumber(op)], sweep.deal);
    if (!differs && !isCheck(*op) && llvm::all_of(op->getOperands(), isShared))
      compute(op);
  }
  // What later ops derive from such an input, such as a reciprocal, goes here.
  for (Operation *op : ops)
    for (Value operand : op->getOperands())
      if (isShared(operand))
        get(operand);
}

SmallVector<Value> ItemEmitter::splitByTurn(Value lanes) {
  int64_t rows = kernel.plan.rows->sweep.width;
  SmallVector<SmallVector<int64_t>> lanesOfRow(rows);
  for (int64_t lane : llvm::seq(sweep.width))
    lanesOfRow[kernel.plan.rows->rowOfLane[lane]].push_back(lane);
  return llvm::map_to_vector(llvm::seq(sweep.width / rows), [&](int64_t turn) {
    return pickLanes(builder, lanes, rows,
                     [&](int64_t each) { return lanesOfRow[each][turn]; });
  });
}

SmallVector<SmallVector<Value>> ItemEmitter::listTurns(ReduceOp op,
                                                       Value holds) {
  SmallVector<SmallVector<Value>> turns(sweep.width /
                                        kernel.plan.rows->sweep.width);
  for (auto [number, original] : llvm::enumerate(op.getValues())) {
    Value lanes = get(original);
    if (holds && original != op.getInits()[number])
      lanes = createOnLanes<arith::SelectOp>(builder, holds, lanes,
                                             get(op.getInits()[number]));
    for (auto [turn, part] : llvm::zip_equal(turns, splitByTurn(lanes)))
      turn.push_back(part);
  }
  return turns;
}

SmallVector<Summary> ItemEmitter::listSummaries(ReduceOp op) {
  IndexExpr counts = getAtItem(sweep.joinsRow, item);
  return listTurns(op,
                   counts == 1 ? Value() : emitter.emitCondition(counts, item));
}

SmallVector<Value> ItemEmitter::accumulate(ReduceOp op, ValueRange partials) {
  IndexExpr counts = getAtItem(sweep.isPoint, item) * isLive;
  auto keepUnless = [&](Value holds, SmallVector<Value> next, ValueRange kept) {
    for (auto [value, old] : llvm::zip_equal(next, kept))
      value = createOnLanes<arith::SelectOp>(builder, holds, value, old);
    return next;
  };
  bool masksLanes = counts.dependsOn(::gpuprim::LaneVariable);
  Value holds = counts == 1 ? Value() : emitter.emitCondition(counts, item);
  SmallVector<SmallVector<Value>> turns =
      listTurns(op, masksLanes && !op.getOrdered() ? holds : Value());

  SmallVector<Value> next = partials;
  if (op.getOrdered()) {
    SmallVector<Value> masks =
        holds ? splitByTurn(holds) : SmallVector<Value>();
    for (auto [number, turn] : llvm::enumerate(turns)) {
      SmallVector<Value> combined = emitCombiner(builder, op, next, turn);
      next = holds ? keepUnless(masks[number], combined, next) : combined;
    }
    return next;
  }
  // A tree has shorter chains than a sequence, and rounds less.
  for (size_t half = turns.size() / 2; half > 0; half /= 2)
    for (size_t turn : llvm::seq(half))
      turns[turn] = emitCombiner(builder, op, turns[turn], turns[turn + half]);
  next = emitCombiner(builder, op, partials, turns.front());
  return holds && !masksLanes ? keepUnless(holds, next, partials) : next;
}

void ItemEmitter::store() {
  SmallVector<std::tuple<size_t, Value, LaneKeys>> results;
  for (auto [output, yielded] :
       llvm::enumerate(kernel.body.back().getOperands())) {
    if (!sweep.stores[output].isUsed())
      continue;
    auto scatter = yielded.getDefiningOp<ScatterOp>();
    Value bits =
        toStoredBits(builder, get(scatter ? scatter.getValue() : yielded));
    results.emplace_back(
        output, spread(builder, bits, sweep.width),
        scatter ? checkKeys(scatter, kernel.plan.outputs[output].keyExtents, 1)
                : LaneKeys());
  }
  if (results.empty())
    return;
  builder.emitWhen(isLive, [&] {
    for (auto &[output, lanes, keys] : results) {
      if (getAtItem(sweep.hasValue, item) != 1)
        lanes = createOnLanes<arith::SelectOp>(
            builder, emitter.emitCondition(sweep.hasValue, item), lanes,
            builder.getConstant(lanes.getType(), 0));
      const ::gpuprim::Drain *drain = kernel.plan.findDrain(output);
      Pieces pieces = sweep.stores[output];
      for (Pieces::Piece &piece : pieces.pieces)
        piece.byteOffset += drain ? drain->slmOffset - drain->start : 0;
      storePieces(builder, lanes, drain ? kernel.slm : kernel.outputs[output],
                  pieces, item, keys);
    }
  });
}

} // namespace mlir::gpuprim
