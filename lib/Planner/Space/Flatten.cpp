// Lists the flattenings of a space.
//
// A strip of whole axes only comes in multiples of their product, which may be
// misaligned or far from the ideal length. Merged into one axis they can be cut
// anywhere. The price is a division wherever they are not adjacent in memory.
#include "Flatten.h"

#include <algorithm>
#include <set>

namespace gpuprim {

namespace {

/// Axes that follow one another in memory, innermost first.
using Chain = std::vector<int>;

/// The strips that start at the innermost digit of `access` and have an axis
/// for each digit: the longest, and each that is short without its last axis.
std::vector<Chain> listStrips(const Space &space, const Access &access) {
  constexpr int64_t longStripBits = 1024 * 8;
  std::vector<Chain> strips;
  Chain strip;
  for (const Digit &digit : access.digits) {
    int axis = digit.coordinate.asVariable();
    // A diagonal has one axis in two digits, which cannot merge with itself.
    if (axis < 0 || std::ranges::count(strip, axis) != 0 ||
        (!strip.empty() &&
         !access.digits[strip.size() - 1].isFollowedBy(digit)))
      break;
    strip.push_back(axis);
    if (space.estimate(digit.stride) < longStripBits / access.elementBits)
      strips.push_back(strip);
  }
  if (strips.empty() || strips.back() != strip)
    strips.push_back(strip);
  return strips;
}

/// The outer axes of `strip` that can be merged without breaking `other`.
Chain getFreeTail(const Space &space, const Chain &strip, const Chain &other) {
  auto first = strip.end();
  while (first != strip.begin() && std::ranges::count(other, first[-1]) == 0 &&
         space.axes[first[-1]].isReduced == space.axes[strip.back()].isReduced)
    --first;
  return strip.end() - first > 1 ? Chain(first, strip.end()) : Chain();
}

/// The inner axes of `strip` that are all kept, or all reduced.
Chain getInnerRun(const Space &space, const Chain &strip) {
  auto end = std::ranges::find_if(strip, [&](int axis) {
    return space.axes[axis].isReduced != space.axes[strip.front()].isReduced;
  });
  return end - strip.begin() > 1 ? Chain(strip.begin(), end) : Chain();
}

} // namespace

std::vector<std::unique_ptr<Analysis>> listFlattenings(const Space &space) {
  std::vector<std::unique_ptr<Analysis>> analyses;
  analyses.push_back(std::make_unique<Analysis>(space, false));
  // Only a tile that keeps its keys apart gives a gather strips. But odd rows
  // of
  // a 4-bit output have no other plan.
  const AccessFacts *input = analyses.front()->transposedInput;
  if ((space.reduction && space.reduction->isOrdered) ||
      (input && input->access->isKeyed && !space.hasNibbleWrite()))
    return analyses;

  std::vector<Chain> writeStrips = listStrips(space, space.getLead());
  std::set<std::pair<Chain, Chain>> merges{
      {getFreeTail(space, writeStrips.back(), {}), {}}};
  if (input)
    for (const Chain &readStrip : listStrips(space, *input->access))
      for (const Chain &writeStrip : writeStrips)
        merges.emplace(getFreeTail(space, writeStrip, readStrip),
                       getFreeTail(space, readStrip, writeStrip));
  if (space.reduction)
    merges.emplace(getInnerRun(space, writeStrips.back()), Chain());
  merges.erase({{}, {}});

  for (const auto &[written, read] : merges) {
    Space flat = space;
    for (const Chain *chain : {&written, &read})
      for (size_t outer = 1; outer < chain->size(); ++outer)
        flat.mergeAxes((*chain)[outer], chain->front());
    analyses.push_back(std::make_unique<Analysis>(std::move(flat), true));
  }
  return analyses;
}

} // namespace gpuprim
