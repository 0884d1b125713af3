// Makes axes of the lead's digits, and splits them to suit the inputs.
#include "Space.h"

#include <algorithm>

namespace gpuprim {

namespace {

constexpr int maxAxes = KeyVariable;

/// If `digit` counts through several axes exactly, returns one digit for each.
std::vector<Digit> splitByAxis(const Space &space, const Digit &digit) {
  std::vector<Term> terms(digit.coordinate.terms().begin(),
                          digit.coordinate.terms().end());
  std::ranges::sort(terms, {}, &Term::coefficient);
  std::vector<Digit> parts;
  IndexExpr weight = 1;
  for (const auto &[coefficient, atom] : terms) {
    if (atom->kind != Atom::Kind::Variable || weight != coefficient)
      return {digit};
    const IndexExpr &extent = space.axes[atom->id].extent;
    parts.push_back({space.getVariable(atom->id), extent, digit.stride * weight,
                     digit.dim});
    weight *= extent;
  }
  if (weight != digit.extent || digit.coordinate.constant() != 0)
    return {digit};
  return parts;
}

void normalizeDigits(Space &space) {
  for (Access *access : space.getAccesses()) {
    std::vector<Digit> digits;
    for (const Digit &digit : access->digits) {
      if (digit.coordinate.variables() == 0)
        access->base += digit.coordinate * digit.stride;
      else
        std::ranges::copy(splitByAxis(space, digit),
                          std::back_inserter(digits));
    }
    access->digits = std::move(digits);
  }
}

struct AxisSplit {
  int axis;
  int64_t innerExtent;
};

/// Finds a division in `expr` that would vanish if an axis were split in two.
std::optional<AxisSplit> findSplit(const Space &space, const IndexExpr &expr) {
  for (const Term &outer : expr.terms()) {
    const Atom &division = *outer.atom;
    if (auto inside = findSplit(space, division.lhs))
      return inside;
    int64_t divisor = division.rhs.isConstant() ? division.rhs.constant() : 0;
    for (const auto &[coefficient, atom] : division.lhs.terms()) {
      if (atom->kind != Atom::Kind::Variable || coefficient <= 0 ||
          divisor <= coefficient || divisor % coefficient != 0)
        continue;
      int64_t inner = divisor / coefficient;
      const IndexExpr &extent = space.axes[atom->id].extent;
      bool splitsBytes = inner % 2 != 0 && space.hasNibbleWrite();
      if (extent != inner && floorMod(extent, inner) == 0 && !splitsBytes)
        return AxisSplit{atom->id, inner};
    }
  }
  return std::nullopt;
}

void splitAxis(Space &space, AxisSplit split) {
  Axis outer = space.axes[split.axis];
  outer.extent = floorDiv(outer.extent, split.innerExtent);
  space.axes[split.axis].extent = split.innerExtent;
  space.axes.push_back(outer);
  IndexExpr joined =
      space.getVariable(space.getAxisCount() - 1) * split.innerExtent +
      space.getVariable(split.axis);
  space.rewrite([&](const IndexExpr &expr) {
    return substitute(expr, split.axis, joined);
  });
  normalizeDigits(space);
}

bool refineOnce(Space &space) {
  if (space.getAxisCount() == maxAxes)
    return false;
  for (const Access *access : space.getAccesses()) {
    for (const Digit &digit : access->digits) {
      auto split = findSplit(space, digit.coordinate);
      if (split && space.isLarge(*access)) {
        splitAxis(space, *split);
        return true;
      }
    }
  }
  return false;
}

/// Makes an axis of each digit of the lead. Returns the domain's point.
std::vector<IndexExpr> addAxes(Space &space, const Problem &problem,
                               std::span<const Digit> digits) {
  std::vector<IndexExpr> index(problem.domain.getRank());
  std::vector<IndexExpr> weights(index.size(), 1);
  for (const Digit &digit : digits) {
    bool isReduced =
        problem.reduction && (problem.reduction->dims & setOf(digit.dim)) != 0;
    space.axes.push_back({digit.extent, isReduced});
    index[digit.dim] +=
        space.getVariable(space.getAxisCount() - 1) * weights[digit.dim];
    weights[digit.dim] *= digit.extent;
  }
  return index;
}

IndexExpr atPoint(const IndexExpr &expr, std::span<const IndexExpr> point) {
  return substitute(expr, ~VariableSet{0}, [&](int dim) { return point[dim]; });
}

std::vector<IndexExpr> atPoint(std::vector<IndexExpr> exprs,
                               std::span<const IndexExpr> point) {
  for (IndexExpr &expr : exprs)
    expr = atPoint(expr, point);
  return exprs;
}

Keys atPoint(const Keys &keys, std::span<const IndexExpr> point) {
  return {keys.dims, atPoint(keys.sources, point), keys.areData};
}

Access placeRead(const Read &read, std::span<const IndexExpr> point,
                 VariableSet paddedDims) {
  const PlacedTensor &tensor = read.tensor;
  IndexExpr hasElements = 1;
  for (const IndexExpr &extent : tensor.shape)
    hasElements *= isBelow(0, extent);
  IndexExpr isValid = atPoint(read.isValid, point) * hasElements;
  if (isValid == 0)
    return {.checksKeys = atPoint(read.isValid, point),
            .isValid = 0,
            .isInside = 0,
            .mayBeEmpty = true,
            .isPerRow = read.isPerRow,
            .isKeyed = !read.keys.dims.empty(),
            .elementBits = tensor.elementBits,
            .alignment = tensor.alignment};

  std::vector<IndexExpr> index = atPoint(read.index, point);
  Access access = makeAccess(tensor, index, atPoint(read.keys, point));
  if (access.isKeyed)
    access.checksKeys = atPoint(read.isValid, point);
  access.isValid = access.isInside = isValid;
  for (int dim = 0; dim < std::ssize(index); ++dim) {
    if (((read.index[dim].variables() | read.isValid.variables()) &
         paddedDims) == 0)
      continue;
    IndexExpr end = tensor.layout.isView() ? tensor.shape[dim]
                                           : getPaddedExtent(tensor, dim);
    access.isInside *= isAtMost(0, index[dim]) * isBelow(index[dim], end);
  }
  access.bufferBytes *= hasElements;
  access.mayBeEmpty = read.isValid != 1 || hasElements != 1;
  access.isPerRow = read.isPerRow;
  access.stageSavesWork = read.stageSavesWork;
  return access;
}

bool fillsPadding(const Write &write) {
  return !write.tensor.layout.isView() && getPaddedDims(write.tensor) != 0;
}

Access placeWrite(const Write &write, std::span<const IndexExpr> point,
                  const IndexExpr &isLogical) {
  IndexExpr isValid = atPoint(write.isValid, point);
  Access access = makeAccess(write.tensor, atPoint(write.index, point),
                             atPoint(write.keys, point));
  access.isPerRow = write.isPerRow;
  access.coversPadding = write.coversPadding || fillsPadding(write);
  access.isValid = isValid;
  access.isInside = access.coversPadding ? isValid : isValid * isLogical;
  return access;
}

void addWork(Space &space, const Problem &problem,
             std::span<const IndexExpr> point) {
  for (auto [dims, instructions] : problem.work) {
    AxisWork work{{}, instructions};
    bool repeats = false;
    for (int dim = 0; dim < std::ssize(point); ++dim) {
      if ((dims & setOf(dim)) != 0)
        work.sources.push_back(point[dim]);
      else
        repeats |= point[dim] != 0;
    }
    if (repeats)
      space.work.push_back(std::move(work));
    else
      space.pointInstructions += instructions;
  }
}

/// The write whose digits become the axes, if one has the domain's own index.
/// The sweep fills the lead's padding, and gives both halves of each of its
/// bytes to one work-item, so a write that needs either comes first.
std::optional<size_t> findLead(const Problem &problem) {
  const std::vector<Write> &writes = problem.writes;
  auto isWhole = [&](const Write &write) {
    return std::ranges::equal(write.index, problem.domain.getDims()) &&
           std::ranges::equal(write.tensor.shape,
                              problem.domain.getExtents()) &&
           write.isValid == 1 && !write.isPerRow;
  };
  auto lead = std::ranges::find_if(writes, [](const Write &write) {
    return write.isValid != 0 &&
           (fillsPadding(write) || write.tensor.elementBits < 8);
  });
  if (lead == writes.end())
    lead = std::ranges::find_if(writes, isWhole);
  bool isOrdered = problem.reduction && problem.reduction->isOrdered;
  if (lead == writes.end() || !isWhole(*lead) || isOrdered)
    return std::nullopt;
  return lead - writes.begin();
}

} // namespace

Result<Space> makeSpace(const Problem &problem) {
  const Domain &domain = problem.domain;
  std::optional<size_t> lead = findLead(problem);
  // The order is chosen once the axes are known. Until then it is the domain's.
  PlacedTensor leading =
      lead ? problem.writes[*lead].tensor
           : PlacedTensor{.layout = Layout::getRowMajor(domain.getRank()),
                          .shape = {domain.getExtents().begin(),
                                    domain.getExtents().end()},
                          .elementBits = 8};
  std::vector<Digit> digits =
      makeAccess(leading, std::vector<IndexExpr>(domain.getRank())).digits;
  if (digits.size() > maxAxes)
    return makeError("the result has ", digits.size(),
                     " dims and blocks, and the limit is ", maxAxes);

  Space space{.lead = lead.value_or(0),
              .reduction = problem.reduction,
              .typicalSymbols = problem.typicalSymbols,
              .isCostly = problem.isCostly};
  std::vector<IndexExpr> point = addAxes(space, problem, digits);
  if (!lead)
    space.order = makeAccess(leading, point);
  space.chooseNominalSymbol(Problem::largePoints);
  VariableSet paddedDims = getPaddedDims(leading);
  for (int dim = 0; dim < domain.getRank(); ++dim)
    if ((paddedDims & setOf(dim)) != 0)
      space.isLogical *= isBelow(point[dim], domain.getExtents()[dim]);
  for (const Write &write : problem.writes)
    space.writes.push_back(placeWrite(write, point, space.isLogical));
  for (const Read &read : problem.reads)
    space.reads.push_back(placeRead(read, point, paddedDims));
  space.indices = atPoint(problem.indices, point);
  addWork(space, problem, point);

  normalizeDigits(space);
  while (refineOnce(space))
    ;
  if (!lead)
    chooseOrder(space);
  space.mergeCommonAxes();
  return space;
}

} // namespace gpuprim
