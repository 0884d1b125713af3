// A read or a write as digits, each with a coordinate, an extent and a stride.
#pragma once

#include "gpuprim/Planner/Problem.h"

namespace gpuprim {

struct Digit {
  IndexExpr coordinate;
  IndexExpr extent;
  /// In elements.
  IndexExpr stride;
  /// The logical dim that the digit came from.
  int dim = 0;

  bool isFollowedBy(const Digit &outer) const {
    return outer.stride == stride * extent;
  }
};

struct Access {
  /// Innermost first.
  std::vector<Digit> digits;
  /// The digits whose coordinates are keys. `getOffset` leaves them out.
  std::vector<Digit> keyedDigits;
  /// As in `Keys`.
  std::vector<IndexExpr> keySources;
  /// As in `Load`.
  IndexExpr checksKeys = 1;
  /// In elements.
  IndexExpr base;
  /// As in `Read`.
  IndexExpr isValid = 1;
  /// `isValid`, but this also fails where the lead's padding has no counterpart
  /// in this tensor.
  IndexExpr isInside = 1;
  /// The fewest bytes that the buffer can have.
  IndexExpr bufferBytes;
  /// Whether the buffer may end before its last block does.
  bool endsInBlock = false;
  bool mayBeEmpty = false;
  /// As in `PlacedTensor` and `Read`.
  bool hasGaps = true;
  bool stageSavesWork = false;
  /// Whether only other passes touch the operand.
  bool isSkipped = false;
  bool isPerRow = false;
  bool isKeyed = false;
  bool areKeysData = false;
  /// Whether a write stores zeros in the lead's padding.
  bool coversPadding = false;
  int64_t elementBits = 0;
  int64_t alignment = 1;

  /// In elements.
  IndexExpr getOffset() const;
  IndexExpr getKeyedOffset() const;
  /// What divides both the buffer's address and its size, up to a vector.
  int64_t getBufferAlignment() const;
  VariableSet variables() const;
  /// The axes along which the keys may change.
  VariableSet getKeyAxes() const;
};

/// Digits of extent 1 or stride 0 are left out.
Access makeAccess(const PlacedTensor &tensor, std::vector<IndexExpr> index,
                  const Keys &keys = {});

/// `axes` in the order in which the digits of `access` first use them. Those
/// that it does not use come last.
std::vector<int> sortAxes(VariableSet axes, const Access &access);

IndexExpr getPaddedExtent(const PlacedTensor &tensor, int dim);

VariableSet getPaddedDims(const PlacedTensor &tensor);

} // namespace gpuprim
