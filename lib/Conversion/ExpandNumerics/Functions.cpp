// Elementary functions from multiply-adds and the hardware's two estimates.
// Each polynomial is a minimax fit on the interval that its comment gives.
#include "Functions.h"

#include "gpuprim/Dialect/IR/KernelOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

namespace mlir::gpuprim {

using std::numbers::ln2;
using std::numbers::log2e;
using std::numbers::pi;
using std::numbers::sqrt2;

namespace {

/// What a constant loses by becoming an f32.
constexpr double lowPart(double constant) {
  return constant - static_cast<float>(constant);
}

Expr toFloat(Expr integer) {
  return integer.castTo<arith::SIToFPOp>(integer.getBuilder().getF32Type());
}

/// Returns 2^(2 * half) * (1 + error). Squaring reaches the subnormals, which
/// the estimate alone would flush.
Expr squareOfExp2(Expr half, Expr error) {
  Expr root = estimateExp2(half);
  // If the root is 0 or infinite, the first factor may be NaN.
  return maxNumber(fma(root, error, root), std::numeric_limits<float>::min()) *
         root;
}

/// x = (1 + fraction) * 2^exponent, with 1 + fraction in [sqrt(1/2), sqrt(2)).
struct Parts {
  Expr fraction;
  Expr exponent;
};

Parts split(Expr x) {
  constexpr auto rootOfHalf =
      std::bit_cast<uint32_t>(static_cast<float>(sqrt2 / 2));
  Expr isSubnormal = x < std::numeric_limits<float>::min();
  Expr bits = select(isSubnormal, x * 0x1p23, x).bits();
  Expr scale = (bits - rootOfHalf) & 0xff800000;
  return {.fraction = (bits - scale).asFloat() - 1,
          .exponent = fma(toFloat(scale), 0x1p-23,
                          select(isSubnormal, x.like(-23), 0))};
}

/// ln(1 + fraction), on [sqrt(1/2) - 1, sqrt(2) - 1].
Expr logOfFraction(Expr fraction) {
  Expr tail = polynomial(fraction, {-0.499999821, 0.333339274, -0.250026315,
                                    0.199636981, -0.165511012, 0.148810714,
                                    -0.144298404, 0.089893803});
  return fma(tail * fraction, fraction, fraction);
}

Expr logOfPositive(Expr x) {
  auto [fraction, exponent] = split(x);
  return fma(exponent, ln2, logOfFraction(fraction));
}

/// Returns `logarithm` where `x` is positive and finite.
Expr withLogLimits(Expr x, Expr logarithm) {
  Expr atOrBelowZero = select(isEqual(x, 0), x.like(-infinity), notANumber);
  return select(x > 0, select(x < infinity, logarithm, x), atOrBelowZero);
}

/// A number with twice the precision of an f32.
struct Sum {
  Expr high;
  Expr low;
};

/// Uses ln(1 + f) = 2 atanh(s), with s = f / (2 + f).
Sum preciseLog2(Expr x) {
  constexpr double slope = 2 * log2e;
  auto [fraction, exponent] = split(x);
  Expr reciprocal = estimateReciprocal(fraction + 2);
  Expr s = fraction * reciprocal;
  Expr sLow = fma(-s, fraction, fma(s, -2, fraction)) * reciprocal;
  Expr square = s * s;
  // On squares in [0, 0.0295].
  Expr tail =
      polynomial(square, {0.961796701, 0.577078819, 0.411927283, 0.336489737});
  Expr high = fma(s, slope, exponent);
  Expr low = fma(s, slope, exponent - high);
  low = fma(sLow, fma(square, slope, slope), low);
  low = fma(s, fma(tail, square, lowPart(slope)), low);
  Expr sum = high + low;
  return {.high = sum, .low = low - (sum - high)};
}

Expr squareOfExp2(Expr half) {
  Expr root = estimateExp2(half);
  return root * root;
}

Expr powOfMagnitude(Expr magnitude, Expr exponent, Accuracy accuracy) {
  if (accuracy == Accuracy::Estimate)
    return squareOfExp2(log2(magnitude) * exponent * 0.5);
  auto [high, low] = preciseLog2(magnitude);
  Expr power = exponent * withLogLimits(magnitude, high);
  Expr error = fma(exponent, low, fma(exponent, high, -power)) * ln2;
  return squareOfExp2(power * 0.5, error);
}

/// |x| = angle + quadrant * pi / 2 (modulo 2 pi), with |angle| <= pi / 4.
struct Reduced {
  Expr angle;
  Expr quadrant;
};

/// Multiplies the mantissa by the 96 bits of 2 / pi that matter at its
/// exponent (Payne and Hanek), so large arguments are as accurate as small.
Reduced reduceAngle(Expr x) {
  static constexpr std::array<uint32_t, 8> twoOverPi = {
      0,          0xa2f9836e, 0x4e441529, 0xfc2757d1,
      0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};
  constexpr int windowWords = 3;
  Expr magnitude = abs(x);
  Expr bits = maxNumber(magnitude, 0.5).bits();
  Expr firstBit = (bits >> 23) - 120;
  Expr firstWord = firstBit >> 5;
  auto getWord = [&](int offset) {
    Expr word = bits.like(twoOverPi[offset]);
    for (int first = 1; first + windowWords < std::ssize(twoOverPi); ++first)
      word = select(isEqual(firstWord, first), twoOverPi[first + offset], word);
    return word.resize(64);
  };
  Expr mantissa = ((bits & 0x7fffff) | 0x800000).resize(64);
  Expr shift = (firstBit & 31).resize(64);
  SmallVector<Expr, windowWords> products;
  Expr word = getWord(0);
  for (int offset = 1; offset <= windowWords; ++offset) {
    Expr next = getWord(offset);
    products.push_back(mantissa * ((((word << 32) | next) << shift) >> 32));
    word = next;
  }
  // Quarter turns, with 62 bits after the point.
  Expr turns = (products[0] << 32) + products[1] + (products[2] >> 32);
  Expr quadrant = (turns + 0x1p61) >> 62;
  Expr angle = toFloat(turns - (quadrant << 62)) * (pi / 2 * 0x1p-62);
  Expr isSmall = magnitude < pi / 4;
  // The product with 0 makes NaN of infinity and of NaN.
  return {.angle = select(isSmall, magnitude, fma(magnitude, 0, angle)),
          .quadrant = select(isSmall, 0, quadrant.resize(32))};
}

/// sin(angle + quadrant * pi / 2). The fits are on squares in [0, pi^2 / 16].
Expr sineOf(Expr angle, Expr quadrant) {
  Expr square = angle * angle;
  Expr sine =
      fma(angle * square,
          polynomial(square, {-0.166666552, 0.00833219197, -0.000195187909}),
          angle);
  Expr cosine = polynomial(
      square, {1, -0.5, 0.0416666456, -0.00138873013, 2.44306611e-05});
  Expr value = select(isEqual(quadrant & 1, 0), sine, cosine);
  return select(isEqual(quadrant & 2, 0), value, -value);
}

} // namespace

Accuracy getAccuracy(Operation *op) {
  return op->hasAttr(kernel_attr::estimate) ? Accuracy::Estimate
                                            : Accuracy::Full;
}

Expr exp(Expr x, Accuracy accuracy) {
  Expr half = x * (log2e / 2);
  if (accuracy == Accuracy::Estimate)
    return squareOfExp2(half);
  Expr error = fma(half, lowPart(-2 * ln2), fma(half, -2 * ln2, x));
  return squareOfExp2(half, error);
}

Expr exp2(Expr x, Accuracy accuracy) {
  if (accuracy == Accuracy::Estimate)
    return estimateExp2(x);
  Expr isTiny = x < -100;
  Expr power = estimateExp2(select(isTiny, x + 64, x));
  return select(isTiny, power * 0x1p-64, power);
}

Expr expm1(Expr x) {
  // On [-0.5, 0.5].
  Expr nearZero =
      x * polynomial(x, {1, 0.50000006, 0.166666672, 0.041664958, 0.00833319779,
                         0.00140108913, 0.000199540737});
  return select(abs(x) < 0.5, nearZero, exp(x) - 1);
}

Expr log(Expr x) { return withLogLimits(x, logOfPositive(x)); }

Expr log2(Expr x) {
  auto [fraction, exponent] = split(x);
  return withLogLimits(x, fma(logOfFraction(fraction), log2e, exponent));
}

Expr log1p(Expr x) {
  Expr sum = x + 1;
  Expr lost = x - (sum - 1);
  Expr logarithm = fma(lost, estimateReciprocal(sum), logOfPositive(sum));
  return withLogLimits(sum, copySign(logarithm, x));
}

Expr pow(Expr base, Expr exponent, Accuracy accuracy) {
  APFloat constant(0.0);
  if (matchPattern(exponent.getValue(), m_ConstantFloat(&constant)) &&
      constant.isFiniteNonZero()) {
    Expr result = powOfMagnitude(abs(base), exponent, accuracy);
    if (!constant.isInteger())
      return select((base < 0) & (base > -infinity), notANumber, result);
    bool isEven = std::fmod(constant.convertToDouble(), 2) == 0;
    return isEven ? result : copySign(result, base);
  }
  auto isInteger = [](Expr x) { return isEqual(x.apply<math::TruncOp>(), x); };
  Expr magnitude = abs(base);
  Expr result = select(isEqual(magnitude, 1) & (abs(exponent) >= 0), 1,
                       powOfMagnitude(magnitude, exponent, accuracy));
  Expr ofOddPower = copySign(result, base);
  Expr ofWholePower = select(isInteger(exponent * 0.5), result, ofOddPower);
  Expr isComplex = (base < 0) & (base > -infinity);
  result = select(isInteger(exponent), ofWholePower,
                  select(isComplex, notANumber, result));
  return select(isEqual(base, 1) | isEqual(exponent, 0), 1, result);
}

Expr tanh(Expr x) {
  Expr magnitude = abs(x);
  Expr square = x * x;
  // On squares in [0, 0.625^2].
  Expr nearZero =
      fma(magnitude * square,
          polynomial(square, {-0.333332837, 0.133314773, -0.0537419505,
                              0.0206445865, -0.0057094763}),
          magnitude);
  Expr growth = estimateExp2(magnitude * (2 * log2e));
  Expr nearOne = fma(estimateReciprocal(growth + 1), -2, 1);
  return copySign(select(magnitude < 0.625, nearZero, nearOne), x);
}

Expr normalTail(Expr x) {
  // log2(2 * tail) / x, less the Gaussian's own term, on [0, 6]. The tail is
  // below 1e-9 from there on.
  Expr rest = polynomial(minNumber(x, 6),
                         {-1.15112233, 0.262279898, -0.0528773107,
                          0.00754206581, -0.00045006143, -7.79553302e-05,
                          2.16718327e-05, -2.12651344e-06, 7.98877764e-08});
  return estimateExp2(fma(fma(x, -log2e / 2, rest), x, -1));
}

Expr erf(Expr x) {
  Expr magnitude = abs(x);
  // On squares in [0, 1].
  Expr nearZero =
      magnitude *
      polynomial(x * x, {1.12837911, -0.376122415, 0.112794407, -0.0266888477,
                         0.0048899278, -0.000551345292});
  Expr nearOne = fma(normalTail(magnitude * sqrt2), -2, 1);
  return copySign(select(magnitude < 1, nearZero, nearOne), x);
}

Expr sin(Expr x) {
  auto [angle, quadrant] = reduceAngle(x);
  return sineOf(angle, quadrant) * copySign(1, x);
}

Expr cos(Expr x) {
  auto [angle, quadrant] = reduceAngle(x);
  return sineOf(angle, quadrant + 1);
}

Expr tan(Expr x) {
  auto [angle, quadrant] = reduceAngle(x);
  Expr sine = sineOf(angle, quadrant) * copySign(1, x);
  return sine * estimateReciprocal(sineOf(angle, quadrant + 1));
}

} // namespace mlir::gpuprim
