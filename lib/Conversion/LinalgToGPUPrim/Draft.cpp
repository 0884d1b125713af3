// Collects a fused op's inputs and symbols as its body comes to need them.
#include "Draft.h"

#include "../../Dialect/Transforms/FusedBuilder.h"
#include "Scalars.h"

#include "gpuprim/Dialect/IR/AffineIndex.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::gpuprim {

using ::gpuprim::IndexExpr;

bool usesSymbols(AffineExpr expr) {
  bool found = false;
  expr.walk([&](AffineExpr part) { found |= isa<AffineSymbolExpr>(part); });
  return found;
}

Draft::Draft(ValueRange results, ArrayRef<OpFoldResult> shape, Sizes &sizes)
    : ImplicitLocOpBuilder(results.front().getLoc(),
                           results.front().getContext()),
      results(results), shape(shape), sizes(sizes) {
  setInsertionPointToEnd(&body.emplaceBlock());
  for (auto [dim, known] : llvm::enumerate(getType().getShape())) {
    if (ShapedType::isDynamic(known))
      continue;
    sizes.requireEqual(shape[dim], sizes.get(known),
                       "dim " + Twine(dim) + " must be " + Twine(known));
    this->shape[dim] = sizes.get(known);
  }
}

Indices Draft::getDims() {
  return Indices(getMultiDimIdentityMap(shape.size()).getResults());
}

AffineExpr Draft::getSize(OpFoldResult size) {
  if (std::optional<int64_t> constant = getConstantIntValue(size))
    return getAffineConstantExpr(*constant);
  if (auto *extent = llvm::find(shape, size); extent != shape.end())
    return getAffineSymbolExpr(extent - shape.begin());
  symbols.insert(cast<Value>(size));
  return getAffineSymbolExpr(
      shape.size() +
      (llvm::find(symbols, cast<Value>(size)) - symbols.begin()));
}

AffineExpr Draft::getSigned(OpFoldResult index) {
  if (getConstantIntValue(index))
    return getSize(index);
  OpFoldResult above = sizes.apply<arith::MaxSIOp>(index, sizes.get(0));
  return getSize(above) - getSize(sizes.apply<arith::SubIOp>(above, index));
}

IndexExpr Draft::analyze(AffineExpr expr) const {
  SmallVector<IndexExpr> dims;
  for (auto [dim, extent] : llvm::enumerate(getType().getShape()))
    dims.push_back(IndexExpr::variable(
        static_cast<int>(dim),
        {0, ShapedType::isDynamic(extent) ? ::gpuprim::Range::unbounded
                                          : std::max<int64_t>(extent - 1, 0)}));
  SmallVector<IndexExpr> values;
  for (int id : llvm::seq<int>(shape.size() + symbols.size()))
    values.push_back(IndexExpr::symbol(id, {.low = 0}));
  return toIndexExpr(expr, dims, values);
}

AffineMap Draft::getMap(ArrayRef<AffineExpr> exprs) const {
  size_t numSymbols =
      llvm::any_of(exprs, usesSymbols) ? shape.size() + symbols.size() : 0;
  return AffineMap::get(shape.size(), numSymbols, exprs, getContext());
}

IntegerSet Draft::getSet(ArrayRef<AffineExpr> constraints) const {
  if (constraints.empty())
    return {};
  return IntegerSet::get(shape.size(), getMap(constraints).getNumSymbols(),
                         constraints, SmallVector<bool>(constraints.size()));
}

Constraints Draft::dropProven(ArrayRef<AffineExpr> constraints) const {
  return llvm::filter_to_vector(constraints, [&](AffineExpr constraint) {
    return analyze(constraint).range().low < 0;
  });
}

bool Draft::isNeverRead(const Read &read) {
  return llvm::any_of(shape, isZeroInteger) ||
         llvm::any_of(sizes.getShape(read.tensor), isZeroInteger) ||
         llvm::any_of(read.where, [&](AffineExpr constraint) {
           return analyze(constraint).range().high < 0;
         });
}

Value Draft::read(Value tensor, ArrayRef<AffineExpr> index,
                  ArrayRef<AffineExpr> where) {
  Type type = getBodyType(tensor.getType());
  Read read{tensor, Indices(index), dropProven(where)};
  // An op on any other elements is going to be left.
  if (getElementTypeOrSelf(tensor).isIntOrFloat()) {
    if (TypedAttr known =
            isNeverRead(read) ? getZeroAttr(type) : getSplatValue(tensor))
      return arith::ConstantOp::create(*this, known);
    read.index = Indices(
        simplifyIndexMap(getMap(index), getType().getShape()).getResults());
  }
  for (auto [earlier, element] : llvm::zip(reads, body.getArguments()))
    if (earlier.tensor == tensor && earlier.index == read.index &&
        earlier.where == read.where)
      return element;
  reads.push_back(std::move(read));
  return body.addArgument(type, getLoc());
}

Value Draft::readIfPresent(Value tensor, ArrayRef<AffineExpr> index) {
  Constraints where;
  for (auto [expr, extent] : llvm::zip_equal(index, sizes.getShape(tensor))) {
    auto plain = dyn_cast<AffineDimExpr>(expr);
    if (!plain || !sizes.areEqual(extent, shape[plain.getPosition()]))
      where.append({expr, getSize(extent) - 1 - expr});
  }
  return read(tensor, index, where);
}

Value Draft::evaluate(AffineExpr expr) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return arith::ConstantOp::create(*this,
                                     getI64IntegerAttr(constant.getValue()));
  return IndexOp::create(*this, getMap(expr));
}

Value Draft::choose(ArrayRef<AffineExpr> where, Value inside, Value outside) {
  IntegerSet set = getSet(dropProven(where));
  if (!set)
    return inside;
  return arith::SelectOp::create(*this, InsideOp::create(*this, set), inside,
                                 outside);
}

void Draft::yield(ValueRange elements) {
  YieldOp::create(*this, elements);
  eraseDeadOps(body.front());
  SmallVector<Read, 2> live;
  for (auto [read, element] : llvm::zip_equal(reads, body.getArguments()))
    if (!element.use_empty())
      live.push_back(read);
  reads = std::move(live);
  body.front().eraseArguments(
      [](BlockArgument element) { return element.use_empty(); });
}

Status Draft::check(const KernelLimits &limits) {
  for (const Read &read : reads)
    GPUPRIM_TRY(limits.checkInput(read.tensor.getType()));
  for (Operation &op : body.front())
    if (!isa<GPUPrimDialect>(op.getDialect()))
      GPUPRIM_TRY(limits.checkScalarOp(&op));
  int64_t buffers = std::ssize(reads) + std::ssize(results);
  if (buffers > limits.target.maxBuffers)
    return makeError("it needs ", buffers, " buffers, and a kernel for ",
                     limits.target.name, " takes ", limits.target.maxBuffers);
  return {};
}

/// Returns what each symbol becomes.
SmallVector<AffineExpr> Draft::dropUnusedSymbols() {
  SmallVector<AffineExpr> exprs;
  for (const Read &read : reads)
    llvm::append_range(exprs,
                       llvm::concat<const AffineExpr>(read.index, read.where));
  for (auto index : body.getOps<IndexOp>())
    exprs.push_back(index.getMap().getResult(0));
  for (auto inside : body.getOps<InsideOp>())
    llvm::append_range(exprs, inside.getSet().getConstraints());

  AffineMap all = getMap(exprs);
  SmallVector<AffineExpr> renamed;
  for (unsigned dim : llvm::seq(shape.size()))
    renamed.push_back(getAffineSymbolExpr(dim));
  for (Value symbol : symbols.takeVector()) {
    bool isUsed = all.isFunctionOfSymbol(renamed.size());
    renamed.push_back(getAffineSymbolExpr(shape.size() + symbols.size()));
    if (isUsed)
      symbols.insert(symbol);
  }
  return renamed;
}

void Draft::commit() {
  SmallVector<AffineExpr> renamed = dropUnusedSymbols();
  auto rename = [&](ArrayRef<AffineExpr> exprs) {
    return llvm::map_to_vector(
        exprs, [&](AffineExpr expr) { return expr.replaceSymbols(renamed); });
  };
  for (auto index : body.getOps<IndexOp>())
    index.setMap(getMap(rename(index.getMap().getResults())));
  for (auto inside : body.getOps<InsideOp>())
    inside.setSet(getSet(rename(inside.getSet().getConstraints())));
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  SmallVector<IntegerSet> sets;
  for (const Read &read : reads) {
    inputs.push_back(read.tensor);
    maps.push_back(getMap(rename(read.index)));
    sets.push_back(getSet(rename(read.where)));
  }

  SmallVector<Value> unknown;
  for (auto [dim, extent] : llvm::enumerate(shape))
    if (getType().isDynamicDim(dim))
      unknown.push_back(sizes.materialize(extent));
  OpBuilder &host = sizes.getBuilder();
  SmallVector<Value> outputs;
  for (Value result : results)
    outputs.push_back(
        tensor::EmptyOp::create(host, getLoc(), result.getType(), unknown));
  auto op = FusedOp::create(host, getLoc(), inputs, outputs, maps, sets,
                            symbols.getArrayRef());
  op.getRegion().takeBody(body);
  for (auto [result, fused] : llvm::zip_equal(results, op.getResults()))
    result.replaceAllUsesWith(fused);
}

} // namespace mlir::gpuprim
