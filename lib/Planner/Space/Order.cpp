// Chooses the order of the sweep where no output gives it.
#include "Space.h"

#include "gpuprim/Layout/Addressing.h"

#include <algorithm>

namespace gpuprim {

namespace {

/// An input can be staged, but stores go straight to memory. So a large output
/// counts for more than any input, and one of 4-bit elements for most.
const Access *findGuide(const Space &space) {
  const Access *guide = nullptr;
  std::pair<int, double> best;
  auto consider = [&](const Access &access, int rank) {
    std::pair score(rank, space.estimateElements(access) *
                              static_cast<double>(access.elementBits));
    if (access.isValid != 0 && !access.digits.empty() && score > best) {
      best = score;
      guide = &access;
    }
  };
  for (const Access &write : space.writes)
    consider(write, write.elementBits < 8 ? 2 : int{space.isLarge(write)});
  for (const Access &read : space.reads)
    consider(read, 0);
  return guide;
}

/// The axes of a digit, by their steps. That of a sliding window is left out,
/// since a work-item best takes a whole window itself.
void appendAxes(const Space &space, const Digit &digit,
                std::vector<int> &order) {
  std::vector<Term> terms;
  std::ranges::copy_if(
      digit.coordinate.terms(), std::back_inserter(terms),
      [](const Term &term) { return term.atom->variables != 0; });
  auto getStep = [&](const Term &term) {
    return std::abs(term.coefficient) *
           (term.atom->kind == Atom::Kind::Product
                ? std::max<int64_t>(space.estimate(substitute(
                                        IndexExpr({1, term.atom}),
                                        axisVariables, [](int) { return 1; })),
                                    2)
                : 1);
  };
  std::ranges::sort(terms, {}, [&](const Term &term) {
    return std::pair(getStep(term),
                     (term.atom->variables & space.getReducedAxes()) == 0);
  });
  for (size_t term = 0; term < terms.size(); ++term) {
    for (int axis : sortAxes(terms[term].atom->variables, *space.order)) {
      bool slides = space.axes[axis].isReduced && term + 1 < terms.size() &&
                    terms[term].atom->kind == Atom::Kind::Variable &&
                    terms[term + 1].atom->kind == Atom::Kind::Variable &&
                    space.estimate(space.axes[axis].extent) >
                        getStep(terms[term + 1]) / getStep(terms[term]);
      if (!slides && std::ranges::count(order, axis) == 0)
        order.push_back(axis);
    }
  }
}

/// The axes that choose a key take the place of its digit, since they move
/// through the same memory.
std::vector<Digit> listDigits(const Space &space, const Access &access) {
  std::vector<Digit> digits = access.digits;
  if (access.keyedDigits.empty())
    return digits;
  auto place = digits.begin() + space.countDigitsWithinKeys(access);
  for (int axis :
       sortAxes(access.getKeyAxes() & ~access.variables(), *space.order))
    place = digits.insert(place, {space.getVariable(axis)}) + 1;
  return digits;
}

std::vector<int> sortByGuide(const Space &space, const Access *guide) {
  std::vector<int> order;
  for (const Digit &digit :
       guide ? listDigits(space, *guide) : std::vector<Digit>())
    appendAxes(space, digit, order);
  for (int axis : space.listAxes())
    if (std::ranges::count(order, axis) == 0)
      order.push_back(axis);
  if (!space.reduction || !space.reduction->isOrdered)
    return order;
  std::vector<int> reduced = sortAxes(space.getReducedAxes(), *space.order);
  for (auto next = reduced.begin(); int &axis : order)
    if (space.axes[axis].isReduced)
      axis = *next++;
  return order;
}

} // namespace

void chooseOrder(Space &space) {
  const Access *guide = findGuide(space);
  std::vector<int> axes = sortByGuide(space, guide);
  Access order{.elementBits = guide ? guide->elementBits : 8,
               .alignment = guide ? guide->alignment : 1};
  IndexExpr points = 1;
  for (int axis : axes) {
    const IndexExpr &extent = space.axes[axis].extent;
    order.digits.push_back({space.getVariable(axis), extent, points});
    points *= extent;
  }
  order.bufferBytes = toBytes(points, order.elementBits);

  // With the guide's own strides, the sweep starts its vectors where they are
  // aligned in the guide.
  auto isSameAxis = [](const Digit &lhs, const Digit &rhs) {
    return lhs.coordinate == rhs.coordinate;
  };
  if (guide && std::ranges::equal(guide->digits, order.digits, isSameAxis)) {
    order.base = guide->base;
    for (size_t digit = 0; digit < axes.size(); ++digit)
      order.digits[digit].stride = guide->digits[digit].stride;
  }
  space.order = std::move(order);
}

} // namespace gpuprim
