// Estimates a space's sizes, rewrites its expressions, and merges its axes.
#include "Space.h"

#include <algorithm>
#include <utility>

namespace gpuprim {

namespace {

template <typename Pointer, typename SpaceType>
std::vector<Pointer> listAccesses(SpaceType &space) {
  std::vector<Pointer> all;
  for (auto *accesses : {&space.writes, &space.reads})
    for (auto &access : *accesses)
      all.push_back(&access);
  if (space.order)
    all.push_back(&*space.order);
  return all;
}

double estimateCount(const Space &space, const IndexExpr &extent) {
  return static_cast<double>(std::max<int64_t>(space.estimate(extent), 1));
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
    return ((access->isValid.variables() | access->getKeyAxes()) & both) == 0 &&
           ((access->variables() & both) == 0 ||
            findAdjacentDigits(space, *access, outer, inner));
  };
  return space.axes[outer].isReduced == space.axes[inner].isReduced &&
         (space.isLogical.variables() & both) == 0 &&
         std::ranges::all_of(space.getAccesses(), agrees);
}

} // namespace

VariableSet Space::getReducedAxes() const {
  VariableSet reduced = 0;
  for (int axis = 0; axis < getAxisCount(); ++axis)
    reduced |= axes[axis].isReduced ? setOf(axis) : 0;
  return reduced;
}

std::vector<int> Space::listAxes() const {
  return sortAxes(getLead().variables(), getLead());
}

bool Space::hasNibbleWrite() const {
  return std::ranges::any_of(
      writes, [](const Access &write) { return write.elementBits < 8; });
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
      count *= estimateCount(*this, axis.extent);
    return count;
  };
  nominalSymbol = 2;
  while (typicalSymbols.empty() && nominalSymbol < elements &&
         countElements() < static_cast<double>(elements))
    nominalSymbol += nominalSymbol / 2;
}

int64_t Space::estimate(const IndexExpr &expr) const {
  // A variant that bounds a size is planned for the bound.
  if (const Atom *atom = expr.asAtom();
      atom && atom->kind == Atom::Kind::Min && atom->rhs.isConstant())
    return atom->rhs.constant();
  return evaluate(expr, [&](const Atom &leaf) {
    return leaf.kind == Atom::Kind::Symbol ? estimateSymbol(leaf.id) : 0;
  });
}

double Space::estimateHeld(const Access &access) const {
  double held = 1;
  for (const auto *digits : {&access.digits, &access.keyedDigits})
    for (const Digit &digit : *digits)
      held *= estimateCount(*this, digit.extent);
  return held;
}

double Space::estimateElements(const Access &access) const {
  VariableSet used = access.variables() | access.getKeyAxes();
  double visited = 1;
  for (int axis = 0; axis < getAxisCount(); ++axis)
    if ((used & setOf(axis)) != 0)
      visited *= estimateCount(*this, axes[axis].extent);
  return std::min(estimateHeld(access), visited);
}

int64_t Space::countDigitsWithinKeys(const Access &access) const {
  int64_t stride = 0;
  for (const Digit &keyed : access.keyedDigits)
    stride = std::max(stride, estimate(keyed.stride));
  auto isOuter = [&](const Digit &digit) {
    return estimate(digit.stride) > stride;
  };
  return std::ranges::find_if(access.digits, isOuter) - access.digits.begin();
}

bool Space::isLarge(const Access &input) const {
  constexpr double mostReuse = 48;
  return !input.digits.empty() && !input.isPerRow &&
         estimateElements(input) * mostReuse >= estimateElements(getLead());
}

void Space::rewrite(const std::function<IndexExpr(const IndexExpr &)> &change) {
  auto apply = [&](auto &...exprs) { ((exprs = change(exprs)), ...); };
  for (Axis &axis : axes)
    apply(axis.extent);
  for (Access *access : getAccesses()) {
    apply(access->base, access->isValid, access->isInside, access->bufferBytes);
    for (auto *digits : {&access->digits, &access->keyedDigits})
      for (Digit &digit : *digits)
        apply(digit.coordinate, digit.extent, digit.stride);
    apply(access->checksKeys);
    for (IndexExpr &source : access->keySources)
      apply(source);
  }
  apply(isLogical);
  for (IndexExpr &index : indices)
    apply(index);
  for (AxisWork &part : work)
    for (IndexExpr &source : part.sources)
      apply(source);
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

} // namespace gpuprim
