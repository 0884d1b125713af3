// Makes axes of the outputs' digits, and splits them to suit the inputs.
#include "Space.h"

#include <algorithm>

namespace gpuprim {

namespace {

constexpr int maxAxes = GroupVariable;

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
      bool splitsBytes = inner % 2 != 0 && space.hasNibbleOutput();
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
  for (const Access &input : space.inputs) {
    for (const Digit &digit : input.digits) {
      auto split = findSplit(space, digit.coordinate);
      if (split && space.isLarge(input)) {
        splitAxis(space, *split);
        return true;
      }
    }
  }
  return false;
}

/// Makes an axis of each digit of the output. Returns the logical index.
std::vector<IndexExpr> addAxes(Space &space, const Problem &problem,
                               std::span<const Digit> digits) {
  std::vector<IndexExpr> index(problem.outputs.front().shape.size());
  std::vector<IndexExpr> weights(index.size(), 1);
  for (const Digit &digit : digits) {
    bool isReduced =
        problem.trailerMask && ((*problem.trailerMask >> digit.dim) & 1U) == 0;
    space.axes.push_back({digit.extent, isReduced});
    index[digit.dim] +=
        space.getVariable(space.getAxisCount() - 1) * weights[digit.dim];
    weights[digit.dim] *= digit.extent;
  }
  return index;
}

IndexExpr atIndex(const IndexExpr &expr, std::span<const IndexExpr> index) {
  return substitute(expr, ~VariableSet{0}, [&](int dim) { return index[dim]; });
}

Access makeInput(const ProblemInput &input, std::span<const IndexExpr> dims,
                 VariableSet paddedDims) {
  const PlacedTensor &tensor = input.tensor;
  IndexExpr hasElements = 1;
  for (const IndexExpr &extent : tensor.shape)
    hasElements *= isBelow(0, extent);
  IndexExpr isValid = atIndex(input.isValid, dims) * hasElements;
  if (isValid == 0)
    return {.isValid = 0, .isInside = 0, .elementBits = tensor.elementBits};

  std::vector<IndexExpr> index;
  IndexExpr isInside = isValid;
  for (const IndexExpr &expr : input.index) {
    int dim = static_cast<int>(index.size());
    index.push_back(atIndex(expr, dims));
    if ((expr.variables() & paddedDims) == 0 &&
        (input.isValid.variables() & paddedDims) == 0)
      continue;
    IndexExpr end = tensor.layout.isView() ? tensor.shape[dim]
                                           : getPaddedExtent(tensor, dim);
    isInside *= isAtMost(0, index.back()) * isBelow(index.back(), end);
  }
  Access access = makeAccess(tensor, index);
  access.isValid = isValid;
  access.isInside = isInside;
  access.bufferBytes *= hasElements;
  access.stageSavesWork = input.stageSavesWork;
  return access;
}

void addTrailers(Space &space, const Problem &problem,
                 std::span<const IndexExpr> index) {
  const PlacedTensor &lead = problem.outputs.front();
  for (size_t number = 0; number < lead.layout.compensation.size(); ++number) {
    const Compensation &trailer = lead.layout.compensation[number];
    if (trailer.mask != problem.trailerMask)
      continue;
    IndexExpr entry = 0;
    for (int dim = 0; dim < lead.layout.getRank(); ++dim)
      if (trailer.keepsDim(dim))
        entry = entry * getPaddedExtent(lead, dim) + index[dim];
    IndexExpr byteOffset =
        getTrailerOffset(lead, number) + entry * Compensation::kEntryBytes;
    for (size_t output = 0; output < problem.outputs.size(); ++output)
      space.trailers.push_back({output, trailer.kind, byteOffset});
  }
}

} // namespace

Result<Space> makeSpace(const Problem &problem) {
  const PlacedTensor &lead = problem.outputs.front();
  std::vector<Digit> digits =
      makeAccess(lead, std::vector<IndexExpr>(lead.shape.size())).digits;
  if (digits.size() > maxAxes)
    return makeError("the result has ", digits.size(),
                     " dims and blocks, and the limit is ", maxAxes);

  Space space{.isCostly = problem.isCostly};
  std::vector<IndexExpr> index = addAxes(space, problem, digits);
  space.chooseNominalSymbol(Space::largeElements);
  VariableSet paddedDims = 0;
  for (int dim = 0; dim < lead.layout.getRank(); ++dim) {
    if (getPaddedExtent(lead, dim) == lead.shape[dim])
      continue;
    paddedDims |= setOf(dim);
    space.isLogical *= isBelow(index[dim], lead.shape[dim]);
  }
  for (const PlacedTensor &output : problem.outputs)
    space.outputs.push_back(makeAccess(output, index));
  for (const ProblemInput &input : problem.inputs)
    space.inputs.push_back(makeInput(input, index, paddedDims));
  for (const IndexExpr &expr : problem.indices)
    space.indices.push_back(atIndex(expr, index));
  addTrailers(space, problem, index);

  normalizeDigits(space);
  while (refineOnce(space))
    ;
  space.mergeCommonAxes();
  return space;
}

} // namespace gpuprim
