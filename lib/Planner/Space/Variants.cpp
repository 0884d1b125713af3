// Makes assumptions about run-time sizes, and the guards that check them.
#include "Variants.h"

#include "Analysis.h"

#include <algorithm>

namespace gpuprim {

namespace {

constexpr int64_t longestShortAxis = 64;

void replace(Variant &variant, const AtomRef &product,
             const IndexExpr &replacement) {
  variant.space.rewrite([&](const IndexExpr &expr) {
    return replaceProduct(expr, product, replacement);
  });
  // A variable carries its axis's range, which may have narrowed.
  variant.space.rewrite([&](const IndexExpr &expr) {
    return substitute(expr, axisVariables, [&](int axis) {
      return variant.space.getVariable(axis);
    });
  });
}

/// Whether an assumption has cut some digit's extent to 1 or 0.
bool hasVanishedDigit(const Space &space) {
  for (const Access *access : space.getAccesses())
    for (const Digit &digit : access->digits)
      if (digit.extent.range().high <= 1)
        return true;
  return false;
}

/// Assumes that `multiple`, a power of two, divides each term of `expr`.
void assumeMultiple(Variant &variant, const IndexExpr &expr, int64_t multiple) {
  // Copy the terms, since rewriting the space changes `expr`.
  std::vector<Term> terms(expr.terms().begin(), expr.terms().end());
  for (const auto &[coefficient, atom] : terms) {
    int64_t missing = multiple / std::min(multiple, getAlignment(coefficient));
    if (missing == 1)
      continue;
    IndexExpr value(Term{1, atom});
    variant.guard *= isAtMost(floorMod(value, missing), 0);
    replace(variant, atom, floorDiv(value, missing) * missing);
  }
}

/// Assumes that the innermost digit is dense and that all rows are aligned.
void assumeAligned(Variant &variant, const Access &access) {
  if (access.digits.empty())
    return;
  if (IndexExpr stride = access.digits[0].stride;
      stride.asAtom() && stride.asAtom()->kind == Atom::Kind::Symbol) {
    variant.guard *= isAtMost(stride, 1) * isAtMost(1, stride);
    replace(variant, stride.terms().front().atom, 1);
  }
  int64_t elements = std::max<int64_t>(vectorBytes * 8 / access.elementBits, 1);
  assumeMultiple(variant, access.base, elements);
  for (const Digit &digit : access.keyedDigits)
    assumeMultiple(variant, digit.stride, elements);
  for (size_t digit = 1; digit < access.digits.size(); ++digit) {
    // A static stride that is misaligned leaves nothing to gain.
    const IndexExpr &stride = access.digits[digit].stride;
    if (stride.isConstant() && stride.constant() >= maxAlignment &&
        stride.constant() % elements != 0)
      return;
    assumeMultiple(variant, stride, elements);
  }
}

/// A bound, over symbols alone, on the magnitude of `expr` at any index.
IndexExpr getMagnitude(const Space &space, const IndexExpr &expr) {
  auto boundFactor = [&](const AtomRef &factor) -> IndexExpr {
    if (factor->variables == 0 && factor->range.low >= 0)
      return IndexExpr({1, factor});
    if (factor->kind == Atom::Kind::Variable)
      return space.axes[factor->id].extent;
    if (factor->kind == Atom::Kind::Comparison)
      return 1;
    if (factor->kind == Atom::Kind::Mod)
      return getMagnitude(space, factor->rhs);
    IndexExpr value = getMagnitude(space, factor->lhs);
    if (factor->kind == Atom::Kind::Div)
      return factor->rhs.isConstant() ? ceilDiv(value, factor->rhs) : value;
    return value + getMagnitude(space, factor->rhs) + 1;
  };
  IndexExpr sum = std::abs(expr.constant());
  for (const auto &[coefficient, atom] : expr.terms()) {
    IndexExpr product = std::abs(coefficient);
    for (const AtomRef &factor : getFactors(atom))
      product *= boundFactor(factor);
    sum += product;
  }
  return sum;
}

/// Whether both sides of each division in `expr` stay below `limit`.
IndexExpr divisionsFit(const Space &space, const IndexExpr &expr,
                       int64_t limit) {
  IndexExpr fit = 1;
  for (const Term &term : expr.terms())
    for (const AtomRef &atom : getFactors(term.atom))
      for (const IndexExpr *side : {&atom->lhs, &atom->rhs})
        if (atom->variables != 0 && *side != 0)
          fit *= isBelow(getMagnitude(space, *side), limit) *
                 divisionsFit(space, *side, limit);
  return fit;
}

/// The run-time extents that decide how long the strips of a tile can be.
std::vector<IndexExpr> listInnermostExtents(const Space &space) {
  std::vector<IndexExpr> extents;
  auto addInnermost = [&](const Access &access) {
    // An access with one digit has the same strip in every tile if that digit
    // is short, so a variant gains nothing.
    if (access.digits.size() < 2)
      return;
    const IndexExpr &extent = access.digits[0].extent;
    if (extent.asAtom() && std::ranges::count(extents, extent) == 0)
      extents.push_back(extent);
  };
  addInnermost(space.getLead());
  Analysis analysis(space, /*isFlattened=*/false);
  if (analysis.transposedInput)
    addInnermost(*analysis.transposedInput->access);
  return extents;
}

} // namespace

Variant assumeAligned(const Space &space) {
  Variant variant{space};
  if (variant.space.order)
    assumeAligned(variant, *variant.space.order);
  for (const Access &output : variant.space.writes)
    if (!output.isPerRow)
      assumeAligned(variant, output);
  for (const Access &input : variant.space.reads)
    if (variant.space.isLarge(input))
      assumeAligned(variant, input);
  // One symbol may be both a stride and an extent, as in a column of a square
  // matrix. Taking that stride to be 1 also shrinks the extent.
  if (hasVanishedDigit(variant.space))
    return {space};
  variant.space.mergeCommonAxes();
  return variant;
}

IndexExpr hasLongAxes(const Space &space) {
  IndexExpr areLong = 1;
  for (const IndexExpr &extent : listInnermostExtents(space))
    areLong *= isBelow(longestShortAxis, extent);
  return areLong;
}

std::vector<Variant> assumeShortAxes(const Space &space) {
  std::vector<IndexExpr> extents = listInnermostExtents(space);
  std::vector<Variant> variants;
  for (int64_t bound :
       {longestShortAxis / 16, longestShortAxis / 4, longestShortAxis}) {
    for (const IndexExpr &extent : extents) {
      Variant variant{space, isAtMost(extent, bound)};
      replace(variant, extent.terms().front().atom, minimum(extent, bound));
      variant.space.chooseNominalSymbol(Problem::largePoints);
      if (!hasVanishedDigit(variant.space))
        variants.push_back(std::move(variant));
    }
  }
  return variants;
}

std::vector<Variant> assumeShortRows(const Variant &base,
                                     std::initializer_list<int64_t> bounds) {
  const Space &space = base.space;
  std::vector<int> axes = space.listAxes();
  auto axis = std::ranges::find_if(axes, [&](int each) {
    return !space.axes[each].extent.isConstant() && space.axes[each].isReduced;
  });
  if (axis == axes.end() || space.axes[*axis].extent.terms().size() != 1)
    return {};
  // Rows that are long anyway gain nothing from a bound.
  constexpr int64_t longRow = 64;
  int64_t known = 1;
  for (int each : axes)
    if (space.axes[each].isReduced && space.axes[each].extent.isConstant())
      known = std::min(
          known * std::min(space.axes[each].extent.constant(), longRow),
          longRow);
  if (known == longRow && space.reduction->phases.size() == 1)
    return {};
  const auto &[coefficient, atom] = space.axes[*axis].extent.terms().front();
  IndexExpr size(Term{1, atom});
  std::vector<Variant> variants;
  for (int64_t bound : bounds) {
    int64_t most = bound / coefficient;
    if (most < 2)
      continue;
    Variant variant{space, base.guard * isAtMost(size, most)};
    replace(variant, atom, minimum(size, most));
    variant.space.chooseNominalSymbol(Problem::largePoints);
    if (!hasVanishedDigit(variant.space))
      variants.push_back(std::move(variant));
  }
  return variants;
}

Variant assumeSmall(const Space &space) {
  constexpr int64_t mostElements = 1 << 15;
  IndexExpr elements = 1;
  for (const Axis &axis : space.axes)
    elements *= axis.extent;
  Variant variant{space, isAtMost(elements, mostElements)};
  variant.space.typicalSymbols.clear();
  variant.space.chooseNominalSymbol(mostElements / 2);
  variant.space.mayStage = false;
  return variant;
}

IndexExpr fitsIn32Bits(const Space &space) {
  // The margin is for the tiles that hang over a tensor's end.
  constexpr int64_t limit = (int64_t{1} << 31) - (int64_t{1} << 24);
  IndexExpr fits = 1;
  for (const Access *access : space.getAccesses())
    fits *= isBelow(access->bufferBytes,
                    access->elementBits < 8 ? limit / 2 : limit) *
            divisionsFit(space, access->getOffset(), limit) *
            divisionsFit(space, access->isValid, limit);
  for (const IndexExpr &index : space.indices)
    fits *= isBelow(getMagnitude(space, index), limit) *
            divisionsFit(space, index, limit);
  return fits;
}

} // namespace gpuprim
