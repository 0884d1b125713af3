// Splits an access over a vector's lanes into the widest legal pieces.
#pragma once

#include "gpuprim/Planner/Plan.h"

namespace gpuprim {

/// `expr` at one lane. Divisions are stated through those of lane 0, so that
/// the other lanes cost a comparison each.
IndexExpr getAtLane(const IndexExpr &expr, int64_t lane);

/// The most lanes, up to `limit`, such that `expr` is the same throughout each
/// aligned group of that many values of `variable`, which has `count` values.
int64_t getUniformWidth(const IndexExpr &expr, PlanVariable variable,
                        int64_t count, int64_t limit);

struct LaneAccess {
  IndexExpr bitOffset;
  IndexExpr condition = 1;
  int64_t lanes = 1;
  int64_t laneBits = 0;
  /// Of the memory, in bytes.
  int64_t baseAlignment = 1;
};

/// How a stage writes a chunk to SLM.
LaneAccess getSlmWrite(const Stage &stage);

/// Consecutive lanes that one instruction moves.
struct Pieces {
  struct Piece {
    IndexExpr byteOffset;
    /// Where a single 4-bit lane lies in its byte.
    IndexExpr bitInByte;
    IndexExpr condition;
  };

  /// Lanes in each piece.
  int64_t width = 1;
  int64_t laneBits = 0;
  int64_t alignment = 1;
  /// Only one if the access is the same for all lanes.
  std::vector<Piece> pieces;

  int64_t getBytes() const { return (width * laneBits + 7) / 8; }
};

/// A piece is aligned to its size, or to `vectorAlignment` if that is less.
Pieces splitIntoPieces(const LaneAccess &access, int64_t vectorAlignment);

} // namespace gpuprim
