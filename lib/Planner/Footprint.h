// A tile, and the part of each operand that it touches.
#pragma once

#include "Space.h"

namespace gpuprim {

/// A box of indices. Tiles start at multiples of their size.
struct Tile {
  /// For each axis.
  std::vector<int64_t> sizes;
  /// The axes that lie whole in the tile.
  VariableSet whole = 0;
  /// A tile owns every sector of the output that starts in it, so it reaches
  /// `halo` indices further along `haloAxis`.
  int haloAxis = -1;
  int64_t halo = 0;

  bool isWhole(int axis) const { return (whole & setOf(axis)) != 0; }
  int64_t getReach(int axis) const {
    return sizes[axis] + (axis == haloAxis ? halo : 0);
  }
  /// The axes along which the tile holds more than one index.
  VariableSet getVaryingAxes() const;
};

/// The values that an expression takes in one tile.
struct Cover {
  /// They lie in a window of this many values.
  int64_t span = 1;
  /// At most this many of them occur.
  int64_t count = 1;
  /// The window starts at a multiple of this. 0 if it always starts at 0.
  int64_t step = 1;
};

Cover getCover(const IndexExpr &expr, const Tile &tile);

/// Where the window of `getCover` starts, given where the tile does.
IndexExpr getWindowStart(const IndexExpr &expr, const Tile &tile,
                         std::span<const IndexExpr> origins);

/// An access with the numbers that the search needs again for every tile.
struct Geometry {
  struct DigitFacts {
    int64_t maxExtent;
    double nominalExtent;
    /// Of the stride, in elements.
    int64_t alignment;
    bool continuesInner;
  };

  Geometry(const Space &space, const Access &access);

  const Access *access;
  std::vector<DigitFacts> digits;
  int64_t baseAlignment;
  double nominalBytes;
  bool hasUnitStride;
};

/// An operand's part of a tile, as rows that are each one run in memory.
///
/// The run is a window of the innermost digits. Other digits that share an axis
/// with it number rows by their own windows, which may cover more than the tile
/// needs. The tile's remaining axes number rows directly, and exactly.
struct Footprint {
  /// For each digit.
  std::vector<Cover> covers;
  size_t runDigits = 0;
  int64_t runElements = 1;
  /// The run's mean length over all tiles, ragged ones too.
  double meanRunElements = 1;
  /// One bit for each digit that has a window, those of the run included.
  uint64_t windowDigits = 0;
  VariableSet rowAxes = 0;
  double rows = 1;
  /// Of the start of every row, in elements.
  int64_t alignment = 1;

  bool hasWindow(size_t digit) const {
    return ((windowDigits >> digit) & 1U) != 0;
  }
};

Footprint getFootprint(const Geometry &geometry, const Tile &tile);

/// The largest alignment, in elements, that any decision depends on.
constexpr int64_t maxAlignment = 256;

/// The largest power of two up to `maxAlignment` that divides `value`.
constexpr int64_t getAlignment(int64_t value) {
  value |= maxAlignment;
  return value & -value;
}

} // namespace gpuprim
