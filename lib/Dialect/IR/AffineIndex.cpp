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
  SmallVector<IndexExpr> dims;
  SmallVector<IndexExpr> extents;
  for (auto [position, extent] : llvm::enumerate(shape)) {
    int id = static_cast<int>(position);
    bool isDynamic = ShapedType::isDynamic(extent);
    // A dim of extent 0 or 1 keeps its name, so identity maps stay identities.
    dims.push_back(IndexExpr::variable(
        id, {0, isDynamic ? ::gpuprim::Range::unbounded
                          : std::max<int64_t>(extent - 1, 1)}));
    extents.push_back(isDynamic ? IndexExpr::symbol(id, {.low = 1}) : extent);
  }
  while (extents.size() < map.getNumSymbols())
    extents.push_back(
        IndexExpr::symbol(static_cast<int>(extents.size()), {.low = 0}));
  bool usesSymbols = false;
  SmallVector<AffineExpr> results;
  for (AffineExpr result : map.getResults()) {
    results.push_back(
        toAffineExpr(toIndexExpr(result, dims, extents), map.getContext()));
    results.back().walk(
        [&](AffineExpr part) { usesSymbols |= isa<AffineSymbolExpr>(part); });
  }
  return AffineMap::get(shape.size(), usesSymbols ? extents.size() : 0, results,
                        map.getContext());
}

} // namespace mlir::gpuprim
