// Builds the axes of a problem, and splits and merges them.
#include "Space.h"

#include <algorithm>

#include <utility>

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

/// The position of the digit that is `inner`, if `outer` follows it in memory.
std::optional<size_t> findAdjacentDigits(const Space &space,
                                         const Access &access, int outer,
                                         int inner) {
  auto isAxis = [&](const Digit &digit, int axis) {
    return digit.coordinate.asVariable() == axis &&
           digit.extent == space.axes[axis].extent;
  };
  for (size_t position = 0; position + 1 < access.digits.size(); ++position) {
    const Digit &low = access.digits[position];
    const Digit &high = access.digits[position + 1];
    if (isAxis(low, inner) && isAxis(high, outer) && low.isFollowedBy(high))
      return position;
  }
  return std::nullopt;
}

bool isFreeToMerge(const Space &space, int outer, int inner) {
  VariableSet both = setOf(outer) | setOf(inner);
  auto agrees = [&](const Access *access) {
    return (access->isValid.variables() & both) == 0 &&
           ((access->variables() & both) == 0 ||
            findAdjacentDigits(space, *access, outer, inner));
  };
  return space.axes[outer].isReduced == space.axes[inner].isReduced &&
         (space.isLogical.variables() & both) == 0 &&
         std::ranges::all_of(space.getAccesses(), agrees);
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

template <typename Pointer, typename SpaceType>
std::vector<Pointer> listAccesses(SpaceType &space) {
  std::vector<Pointer> all;
  for (auto *accesses : {&space.outputs, &space.inputs})
    for (auto &access : *accesses)
      all.push_back(&access);
  return all;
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

IndexExpr Space::getVariable(int axis) const {
  int64_t limit = axes[axis].extent.range().high;
  return IndexExpr::variable(
      axis, {0, limit == Range::unbounded ? limit : limit - 1});
}

bool Space::hasNibbleOutput() const {
  return std::ranges::any_of(
      outputs, [](const Access &output) { return output.elementBits < 8; });
}

std::vector<Access *> Space::getAccesses() {
  return listAccesses<Access *>(*this);
}

std::vector<const Access *> Space::getAccesses() const {
  return listAccesses<const Access *>(*this);
}

void Space::chooseNominalSymbol(int64_t elements) {
  auto countElements = [&] {
    double count = 1;
    for (const Axis &axis : axes)
      count *= static_cast<double>(std::max<int64_t>(estimate(axis.extent), 1));
    return count;
  };
  nominalSymbol = 2;
  while (nominalSymbol < elements &&
         countElements() < static_cast<double>(elements))
    nominalSymbol += nominalSymbol / 2;
}

int64_t Space::estimate(const IndexExpr &expr) const {
  // A variant that bounds a size serves those near the bound.
  if (const Atom *atom = expr.asAtom();
      atom && atom->kind == Atom::Kind::Min && atom->rhs.isConstant())
    return atom->rhs.constant();
  return evaluate(expr, [&](const Atom &leaf) {
    return leaf.kind == Atom::Kind::Symbol ? nominalSymbol : 0;
  });
}

double Space::estimateElements(const Access &access) const {
  auto getCount = [&](const IndexExpr &extent) {
    return static_cast<double>(std::max<int64_t>(estimate(extent), 1));
  };
  double held = 1;
  for (const Digit &digit : access.digits)
    held *= getCount(digit.extent);
  double visited = 1;
  for (int axis = 0; axis < getAxisCount(); ++axis)
    if ((access.variables() & setOf(axis)) != 0)
      visited *= getCount(axes[axis].extent);
  return std::min(held, visited);
}

bool Space::isLarge(const Access &input) const {
  constexpr double mostReuse = 48;
  return !input.digits.empty() &&
         estimateElements(input) * mostReuse >= estimateElements(getLead());
}

void Space::rewrite(const std::function<IndexExpr(const IndexExpr &)> &change) {
  auto apply = [&](auto &...exprs) { ((exprs = change(exprs)), ...); };
  for (Axis &axis : axes)
    apply(axis.extent);
  for (Access *access : getAccesses()) {
    apply(access->base, access->isValid, access->isInside, access->bufferBytes);
    for (Digit &digit : access->digits)
      apply(digit.coordinate, digit.extent, digit.stride);
  }
  apply(isLogical);
  for (IndexExpr &index : indices)
    apply(index);
  for (Reduction::Trailer &trailer : trailers)
    apply(trailer.byteOffset);
}

void Space::mergeAxes(int outer, int inner) {
  std::vector<std::pair<Access *, size_t>> adjacent;
  for (Access *access : getAccesses())
    if (auto position = findAdjacentDigits(*this, *access, outer, inner))
      adjacent.emplace_back(access, *position);

  IndexExpr innerExtent = axes[inner].extent;
  axes[inner].extent *= std::exchange(axes[outer].extent, 1);
  IndexExpr merged = getVariable(inner);
  IndexExpr high = floorDiv(merged, innerExtent);
  IndexExpr low = floorMod(merged, innerExtent);
  rewrite([&](const IndexExpr &expr) {
    return substitute(expr, setOf(outer) | setOf(inner),
                      [&](int axis) { return axis == outer ? high : low; });
  });

  for (auto [access, position] : adjacent) {
    access->digits[position].coordinate = merged;
    access->digits[position].extent = axes[inner].extent;
    access->digits.erase(access->digits.begin() + position + 1);
  }
}

void Space::mergeCommonAxes() {
  for (size_t position = 0; position + 1 < getLead().digits.size();) {
    int inner = getLead().digits[position].coordinate.asVariable();
    int outer = getLead().digits[position + 1].coordinate.asVariable();
    if (isFreeToMerge(*this, outer, inner))
      mergeAxes(outer, inner);
    else
      ++position;
  }
}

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
