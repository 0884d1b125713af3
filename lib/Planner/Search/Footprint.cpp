// Finds the part of an operand that a tile touches.
#include "Footprint.h"

#include "gpuprim/Support/Checked.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gpuprim {

namespace {

/// More than any tile holds, and small enough to multiply safely.
constexpr int64_t vast = int64_t{1} << 30;

int64_t cap(int64_t value) { return std::min(value, vast); }

bool hasConstantDivisor(const Atom &atom) {
  return (atom.kind == Atom::Kind::Div || atom.kind == Atom::Kind::Mod) &&
         atom.rhs.isConstant();
}

/// Whether the band stays between two multiples of `divisor` in every tile.
bool avoidsWrap(const Cover &cover, int64_t divisor) {
  return cover.span < vast && cover.span <= std::gcd(cover.multiple, divisor);
}

bool isFixedInTile(const Atom &atom, const Tile &tile) {
  return atom.variables == 0 || (atom.variables & tile.getVaryingAxes()) == 0;
}

Cover getCover(const Atom &atom, const Tile &tile) {
  if (atom.kind == Atom::Kind::Variable) {
    if (atom.id >= KeyVariable)
      return {atom.range.high + 1, atom.range.high + 1, 0};
    int64_t reach = tile.getReach(atom.id);
    return {reach, reach, tile.isWhole(atom.id) ? 0 : tile.sizes[atom.id]};
  }
  if (!hasConstantDivisor(atom)) {
    if (isFixedInTile(atom, tile))
      return {};
    int64_t span = atom.range.low < 0 ? vast : cap(atom.range.high) + 1;
    int64_t count = atom.kind == Atom::Kind::Mod
                        ? std::min(span, getCover(atom.lhs, tile).count)
                        : 1;
    return {cap(span), count, 0};
  }
  int64_t divisor = atom.rhs.constant();
  Cover inner = getCover(atom.lhs, tile);
  int64_t grain = std::gcd(inner.multiple, divisor);
  if (atom.kind == Atom::Kind::Mod) {
    if (avoidsWrap(inner, divisor))
      return {inner.span, inner.count, grain == divisor ? 0 : grain};
    return {cap(divisor), std::min(inner.count, divisor), 0};
  }
  int64_t span = inner.span == vast
                     ? vast
                     : ((divisor - grain + inner.span - 1) / divisor) + 1;
  return {span, std::min(span, ceilDiv(inner.span, divisor)),
          grain == divisor ? inner.multiple / divisor : 1};
}

IndexExpr getBandStart(const AtomRef &atom, const Tile &tile,
                       std::span<const IndexExpr> origins) {
  if (isFixedInTile(*atom, tile) || atom->kind == Atom::Kind::Variable)
    return substitute(IndexExpr(Term{1, atom}), atom->variables,
                      [&](int axis) { return origins[axis]; });
  if (!hasConstantDivisor(*atom))
    return 0;
  IndexExpr start = getBandStart(atom->lhs, tile, origins);
  if (atom->kind == Atom::Kind::Div)
    return floorDiv(start, atom->rhs);
  if (avoidsWrap(getCover(atom->lhs, tile), atom->rhs.constant()))
    return floorMod(start, atom->rhs);
  return 0;
}

/// Adds digits to the strip for as long as the tile holds whole ones.
void findStrip(const AccessFacts &facts, Footprint &footprint) {
  for (size_t digit = 0; digit < facts.digits.size(); ++digit) {
    const AccessFacts::DigitFacts &known = facts.digits[digit];
    const Cover &cover = footprint.covers[digit];
    if (digit > 0 && (!known.continuesInner || cover.span == 1))
      return;
    footprint.bandDigits |= uint64_t{1} << digit;
    ++footprint.stripDigits;
    footprint.stripElements = cap(footprint.stripElements * cover.span);
    double cuts =
        std::ceil(known.nominalExtent / static_cast<double>(cover.count));
    footprint.meanStripElements *= known.nominalExtent / cuts;
    if (cover.span < known.maxExtent)
      return;
  }
}

/// Gives a band to each digit that shares an axis with a digit that has one.
/// Returns the axes that the digits with bands use.
VariableSet spreadBands(const Access &access, VariableSet varying,
                        Footprint &footprint) {
  VariableSet claimed = 0;
  for (bool grew = true; grew;) {
    VariableSet before = claimed;
    for (size_t digit = 0; digit < access.digits.size(); ++digit) {
      VariableSet used = access.digits[digit].coordinate.variables();
      VariableSet axes = used & varying;
      if (footprint.hasBand(digit) || (axes & claimed) != 0 ||
          (used & keyVariables) != 0) {
        footprint.bandDigits |= uint64_t{1} << digit;
        claimed |= axes;
      }
    }
    grew = claimed != before;
  }
  return claimed;
}

} // namespace

VariableSet Tile::getVaryingAxes() const {
  VariableSet varying = 0;
  for (int axis = 0; axis < static_cast<int>(sizes.size()); ++axis)
    if (getReach(axis) > 1)
      varying |= setOf(axis);
  return varying;
}

Cover getCover(const IndexExpr &expr, const Tile &tile) {
  Cover cover{.multiple = std::abs(expr.constant())};
  for (const auto &[coefficient, atom] : expr.terms()) {
    Cover part = getCover(*atom, tile);
    // A band that goes backwards is not worth describing.
    if (coefficient < 0 && part.span > 1)
      part.span = vast;
    int64_t weight = std::abs(coefficient);
    cover.span = cap(cover.span + (cap(weight) * (part.span - 1)));
    cover.count = cap(cover.count * part.count);
    cover.multiple =
        std::gcd(cover.multiple, checkedMul(weight, part.multiple).value_or(1));
  }
  cover.count = std::min(cover.count, cover.span);
  return cover;
}

IndexExpr getBandStart(const IndexExpr &expr, const Tile &tile,
                       std::span<const IndexExpr> origins) {
  IndexExpr start = expr.constant();
  for (const auto &[coefficient, atom] : expr.terms())
    start += getBandStart(atom, tile, origins) * coefficient;
  return start;
}

Footprint getFootprint(const AccessFacts &facts, const Tile &tile) {
  const Access &access = *facts.access;
  Footprint footprint{.alignment = facts.baseAlignment};
  footprint.covers.reserve(access.digits.size());
  for (size_t digit = 0; digit < access.digits.size(); ++digit) {
    Cover cover = getCover(access.digits[digit].coordinate, tile);
    if (int64_t extent = facts.digits[digit].maxExtent; cover.span >= extent)
      cover = {extent, std::min(cover.count, extent), 0};
    footprint.covers.push_back(cover);
  }
  findStrip(facts, footprint);

  VariableSet varying = tile.getVaryingAxes();
  footprint.rowAxes =
      access.variables() & varying & ~spreadBands(access, varying, footprint);
  for (int axis = 0; axis < static_cast<int>(tile.sizes.size()); ++axis)
    if ((footprint.rowAxes & setOf(axis)) != 0)
      footprint.rows *= static_cast<double>(tile.getReach(axis));

  for (size_t digit = 0; digit < access.digits.size(); ++digit) {
    const Cover &cover = footprint.covers[digit];
    int64_t alignment = facts.digits[digit].alignment;
    if (digit < footprint.stripDigits)
      alignment *= getAlignment(cover.multiple);
    else if (footprint.hasBand(digit))
      footprint.rows *= static_cast<double>(cover.span);
    footprint.alignment = std::min(footprint.alignment, alignment);
  }
  return footprint;
}

} // namespace gpuprim
