// Converts between affine expressions and index expressions.
#include "gpuprim/Dialect/IR/AffineIndex.h"

#include "mlir/IR/BuiltinTypeInterfaces.h"

using ::gpuprim::Atom;
using ::gpuprim::IndexExpr;

namespace mlir::gpuprim {

namespace {

AffineExpr toAffineExpr(const IndexExpr &expr, MLIRContext *context);

/// Affine expressions give rise to no minimum and no condition.
AffineExpr toAffineExpr(const Atom &atom, MLIRContext *context) {
  if (atom.kind == Atom::Kind::Variable)
    return getAffineDimExpr(atom.id, context);
  if (atom.kind == Atom::Kind::Symbol)
    return getAffineSymbolExpr(atom.id, context);
  if (atom.kind == Atom::Kind::Product) {
    AffineExpr product = getAffineConstantExpr(1, context);
    for (const auto &factor : atom.factors)
      product = product * toAffineExpr(*factor, context);
    return product;
  }
  AffineExpr value = toAffineExpr(atom.lhs, context);
  AffineExpr divisor = toAffineExpr(atom.rhs, context);
  return atom.kind == Atom::Kind::Div ? value.floorDiv(divisor)
                                      : value % divisor;
}

AffineExpr toAffineExpr(const IndexExpr &expr, MLIRContext *context) {
  SmallVector<::gpuprim::Term> terms(expr.terms().begin(), expr.terms().end());
  llvm::sort(terms, [](const auto &lhs, const auto &rhs) {
    return lhs.coefficient > rhs.coefficient;
  });
  AffineExpr sum = getAffineConstantExpr(0, context);
  for (const auto &[coefficient, atom] : terms)
    sum = sum + toAffineExpr(*atom, context) * coefficient;
  return sum + expr.constant();
}

/// The dims and symbols of a fused op, with what its shape says of their range.
struct BoundedSpace {
  BoundedSpace(ArrayRef<int64_t> shape, size_t numSymbols,
               int64_t leastExtent) {
    for (auto [position, extent] : llvm::enumerate(shape)) {
      int id = static_cast<int>(position);
      bool isDynamic = ShapedType::isDynamic(extent);
      dims.push_back(IndexExpr::variable(
          id, {0, isDynamic ? ::gpuprim::Range::unbounded
                            : std::max(extent, leastExtent) - 1}));
      symbols.push_back(isDynamic ? IndexExpr::symbol(id, {.low = 1}) : extent);
    }
    while (symbols.size() < numSymbols)
      symbols.push_back(
          IndexExpr::symbol(static_cast<int>(symbols.size()), {.low = 0}));
  }

  /// All of them if `exprs` use one, and else none.
  size_t countSymbols(ArrayRef<AffineExpr> exprs) const {
    bool usesOne = false;
    for (AffineExpr expr : exprs)
      expr.walk(
          [&](AffineExpr part) { usesOne |= isa<AffineSymbolExpr>(part); });
    return usesOne ? symbols.size() : 0;
  }

  SmallVector<IndexExpr> dims;
  SmallVector<IndexExpr> symbols;
};

/// Adds `value` to expressions that must all be at least 0, keeping the tighter
/// of two parallel bounds. Fails if they cannot all be.
LogicalResult addMargin(SmallVectorImpl<IndexExpr> &margins,
                        const IndexExpr &value) {
  IndexExpr holds = isAtMost(0, value);
  if (holds.isConstant())
    return success(holds == 1);
  IndexExpr margin = holds.asAtom()->lhs;
  for (const IndexExpr &known : margins) {
    if ((known + margin).range().high < 0)
      return failure();
    if ((margin - known).range().low >= 0)
      return success();
  }
  llvm::erase_if(margins, [&](const IndexExpr &known) {
    return (known - margin).range().low >= 0;
  });
  margins.push_back(margin);
  return success();
}

} // namespace

IndexExpr toIndexExpr(AffineExpr expr, ArrayRef<IndexExpr> dims,
                      ArrayRef<IndexExpr> symbols) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return symbols[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  IndexExpr lhs = toIndexExpr(binary.getLHS(), dims, symbols);
  IndexExpr rhs = toIndexExpr(binary.getRHS(), dims, symbols);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    return lhs * rhs;
  case AffineExprKind::Mod:
    return floorMod(lhs, rhs);
  case AffineExprKind::FloorDiv:
    return floorDiv(lhs, rhs);
  default:
    return ceilDiv(lhs, rhs);
  }
}

IndexExpr toCondition(IntegerSet set, ArrayRef<IndexExpr> dims,
                      ArrayRef<IndexExpr> symbols) {
  IndexExpr holds = 1;
  for (auto [constraint, isEquality] :
       llvm::zip(set.getConstraints(), set.getEqFlags())) {
    IndexExpr value = toIndexExpr(constraint, dims, symbols);
    holds *= isAtMost(0, value) * (isEquality ? isAtMost(value, 0) : 1);
  }
  return holds;
}

AffineMap simplifyIndexMap(AffineMap map, ArrayRef<int64_t> shape) {
  // A dim of extent 0 or 1 keeps its name, so identity maps stay identities.
  BoundedSpace space(shape, map.getNumSymbols(), /*leastExtent=*/2);
  SmallVector<AffineExpr> results;
  for (AffineExpr result : map.getResults())
    results.push_back(toAffineExpr(
        toIndexExpr(result, space.dims, space.symbols), map.getContext()));
  return AffineMap::get(shape.size(), space.countSymbols(results), results,
                        map.getContext());
}

IntegerSet simplifyIndexSet(IntegerSet set, ArrayRef<int64_t> shape) {
  BoundedSpace space(shape, set.getNumSymbols(), /*leastExtent=*/1);
  SmallVector<IndexExpr> margins;
  for (auto [constraint, isEquality] :
       llvm::zip(set.getConstraints(), set.getEqFlags())) {
    IndexExpr value = toIndexExpr(constraint, space.dims, space.symbols);
    if (failed(addMargin(margins, value)) ||
        (isEquality && failed(addMargin(margins, value * -1))))
      return IntegerSet::getEmptySet(shape.size(), 0, set.getContext());
  }
  if (margins.empty())
    return {};
  llvm::sort(margins, [](const IndexExpr &lhs, const IndexExpr &rhs) {
    return lhs.hash() < rhs.hash();
  });
  SmallVector<AffineExpr> constraints;
  for (const IndexExpr &margin : margins)
    constraints.push_back(toAffineExpr(margin, set.getContext()));
  return IntegerSet::get(shape.size(), space.countSymbols(constraints),
                         constraints, SmallVector<bool>(constraints.size()));
}

} // namespace mlir::gpuprim
