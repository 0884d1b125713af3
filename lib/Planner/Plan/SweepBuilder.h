// Works out what the items of a sweep load and store, given where they lie.
#pragma once

#include "Staging.h"

namespace gpuprim {

class SweepBuilder {
public:
  /// Where the lanes of an item lie.
  struct Place {
    /// In the tile.
    std::vector<IndexExpr> locals;
    /// If this fails for lane 0, it fails for all.
    IndexExpr exists;
    /// If set, gives an access's offset more cheaply than `locals` do.
    std::function<IndexExpr(const Access &)> getOffset;
    /// If set, the part of `exists` that does not test the row itself.
    std::optional<IndexExpr> isInRow;
  };

  /// The operands that a sweep touches.
  struct Operands {
    std::vector<bool> reads;
    std::vector<bool> writes;
  };

  SweepBuilder(const Tiling &tiling, const Grid &grid, const Target &target)
      : tiling(tiling), space(tiling.analysis->space), grid(grid),
        target(target), stagings(tiling.reads.size()) {}

  /// Lays the stages out to suit a main sweep at `locals`, and leaves
  /// `spareBytes` of the budget. Returns the bytes that they take.
  int64_t planStages(std::span<const IndexExpr> locals, int64_t spareBytes);
  std::vector<Stage> getStages(const Operands &operands) const;

  /// Only a main sweep loads early.
  Sweep makeSweep(Deal deal, int64_t width, const Place &place,
                  const Operands &operands, bool isMain) const;

private:
  LaneAccess locate(const Access &access, const Place &place,
                    int64_t width) const;
  int64_t getKeyWidth(const Access &access, const Place &place,
                      int64_t lanes) const;
  Load::Timing chooseTiming(size_t input, const LaneAccess &access,
                            const Deal &deal, int64_t &earlyBytes) const;
  void addLoad(Sweep &sweep, size_t input, const Place &place, bool isMain,
               int64_t &earlyBytes) const;
  void addStore(Sweep &sweep, size_t output, const Place &place) const;

  const Tiling &tiling;
  const Space &space;
  const Grid &grid;
  const Target &target;
  std::vector<std::optional<Staging>> stagings;
};

} // namespace gpuprim
