// A kernel's regions, and the values that are available in each.
#include "KernelBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::gpuprim {

KernelBuilder::KernelBuilder(Location loc, Block &entry)
    : ImplicitLocOpBuilder(loc, &entry, entry.end()), entry(entry), scopes(1) {}

Value KernelBuilder::getConstant(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  TypedAttr attribute = getIntegerAttr(
      element, APInt(element.getIntOrFloatBitWidth(), value, /*isSigned=*/true,
                     /*implicitTrunc=*/true));
  if (auto vector = dyn_cast<VectorType>(type))
    attribute = DenseElementsAttr::get(vector, attribute);
  Value &constant = constants[attribute];
  if (!constant) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(&entry);
    constant = arith::ConstantOp::create(*this, attribute);
  }
  return constant;
}

Value KernelBuilder::getScalar(const IndexExpr &value, HostScalar::Kind kind) {
  HostScalar scalar{value, kind};
  size_t position = llvm::find(scalars, scalar) - scalars.begin();
  if (position == scalars.size()) {
    scalars.push_back(scalar);
    scalarArguments.push_back(entry.addArgument(
        getIntegerType(kind == HostScalar::Kind::Wide ? 64 : 32), getLoc()));
  }
  return scalarArguments[position];
}

void KernelBuilder::bindKeys(ValueRange keys) {
  keyed = {};
  for (int key = ::gpuprim::KeyVariable; Value value : keys)
    variables[key++] = value;
}

Value KernelBuilder::remember(const IndexExpr &expr, unsigned bits,
                              function_ref<Value()> build) {
  if ((expr.variables() & ::gpuprim::keyVariables) != 0) {
    auto &values = keyed.values[bits / 32];
    if (!values.contains(expr))
      values.emplace(expr, build());
    return values.at(expr);
  }
  for (const Scope &scope : scopes) {
    const auto &values = scope.values[bits / 32];
    if (auto found = values.find(expr); found != values.end())
      return found->second;
  }
  InsertionGuard guard(*this);
  if (Operation *anchor = scopes.back().anchor)
    setInsertionPoint(anchor);
  Value value = build();
  return scopes.back().values[bits / 32][expr] = value;
}

SmallVector<Value> KernelBuilder::fill(Block &block, Body body) {
  InsertionGuard guard(*this);
  setInsertionPointToEnd(&block);
  SmallVector<Value> results = body();
  scf::YieldOp::create(*this, results);
  keyed = {};
  return results;
}

SmallVector<Value> KernelBuilder::emitIf(const IndexExpr &condition,
                                         Body body) {
  if (condition == 1)
    return body();
  // The result types are only known once the body is built.
  Value holds = emitCondition(condition);
  auto draft = scf::IfOp::create(*this, TypeRange(), holds,
                                 /*addThenBlock=*/true, /*addElseBlock=*/false);
  Operation *outerAnchor = scopes.back().anchor;
  scopes.back().anchor = outerAnchor ? outerAnchor : draft;
  SmallVector<Value> results = fill(*draft.thenBlock(), body);
  scopes.back().anchor = outerAnchor;
  if (results.empty())
    return {};

  auto branch =
      scf::IfOp::create(*this, ValueRange(results).getTypes(), holds,
                        /*addThenBlock=*/false, /*addElseBlock=*/true);
  branch.getThenRegion().takeBody(draft.getThenRegion());
  draft.erase();
  fill(*branch.elseBlock(), [&] {
    return llvm::map_to_vector(results, [&](Value result) {
      return getConstant(result.getType(), 0);
    });
  });
  return branch.getResults();
}

void KernelBuilder::emitWhen(const IndexExpr &condition,
                             function_ref<void()> body) {
  emitIf(condition, [&] {
    body();
    return SmallVector<Value>();
  });
}

SmallVector<Value> KernelBuilder::emitRarely(Value condition,
                                             ValueRange otherwise, Body body) {
  auto branch = scf::IfOp::create(*this, otherwise.getTypes(), condition,
                                  /*addThenBlock=*/true, !otherwise.empty());
  scopes.emplace_back();
  fill(*branch.thenBlock(), body);
  scopes.pop_back();
  if (!otherwise.empty())
    fill(*branch.elseBlock(), [&] { return llvm::to_vector(otherwise); });
  return branch.getResults();
}

void KernelBuilder::emitEither(Value condition, function_ref<void()> ifTrue,
                               function_ref<void()> ifFalse) {
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/true);
  for (auto [block, body] : {std::pair(branch.thenBlock(), ifTrue),
                             std::pair(branch.elseBlock(), ifFalse)}) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(block);
    scopes.emplace_back();
    body();
    scopes.pop_back();
  }
}

void KernelBuilder::emitDeal(const ::gpuprim::Deal &deal,
                             function_ref<void(const IndexExpr &)> emitItem) {
  emitLoop(::gpuprim::RoundVariable, deal.rounds, {}, [&](ValueRange) {
    llvm::for_each(deal.items, emitItem);
    return SmallVector<Value>();
  });
}

SmallVector<Value> KernelBuilder::emitLoop(::gpuprim::PlanVariable variable,
                                           const IndexExpr &count,
                                           ValueRange initial, LoopBody body,
                                           bool isReversed) {
  if (count == 1)
    return body(initial);
  Value end = emit(count);
  Value start = getConstant(end.getType(), 0);
  Value step = getConstant(end.getType(), 1);
  auto loop =
      scf::ForOp::create(*this, start, end, step, initial,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  scopes.emplace_back();
  fill(*loop.getBody(), [&] {
    Value counter = loop.getInductionVar();
    if (isReversed)
      counter = arith::SubIOp::create(
          *this, arith::SubIOp::create(*this, end, step), counter);
    bind(variable, counter);
    return body(loop.getRegionIterArgs());
  });
  scopes.pop_back();
  return loop.getResults();
}

} // namespace mlir::gpuprim
