// How far a value may be from the reference's, by benchdnn's rules.
#pragma once

#include "Problem/Case.h"

namespace gpuprim::bench {

class Tolerance {
public:
  explicit Tolerance(const Case &testCase);

  /// Accepts one NaN for another, and nothing else.
  static Tolerance none() { return {}; }

  /// Judges values whose bits differ. `expected` is `unrounded` as dst's type
  /// holds it.
  bool accepts(double actual, double expected, double unrounded) const;

private:
  Tolerance() = default;
  void allow(double absoluteError, double relativeError);
  bool excusesInteger(double actual, double expected, double unrounded) const;

  /// A move must keep even the bits of a NaN.
  bool mergesNans = true;
  bool mergesZeros = false;
  /// Bounds the relative error, or the absolute one of a tiny value.
  double threshold = 0;
  /// Either of these is enough, whatever the value.
  double absolute = 0;
  double relative = 0;
  std::optional<DataType> integerType;
};

} // namespace gpuprim::bench
