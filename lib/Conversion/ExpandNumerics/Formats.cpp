// Number formats as short, branch-free integer and f32 code.
#include "Formats.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <bit>
#include <cmath>

namespace mlir::gpuprim {

namespace {

constexpr int f32Mantissa = 23;
constexpr int f32Bias = 127;
constexpr uint32_t f32Sign = 0x80000000;
constexpr uint32_t f32Exponent = 0x7f800000;

/// A signed float of 8 bits or fewer.
struct Minifloat {
  int width;
  int mantissa;
  int bias;
  double largest;
  /// What overflow gives, read as if every code were a finite number.
  double overflow;

  uint32_t getSignBit() const { return 1U << (width - 1); }
  double getSmallestNormal() const { return std::ldexp(1.0, 1 - bias); }
  int getDroppedBits() const { return f32Mantissa - mantissa; }
};

Minifloat getMinifloat(Type format) {
  if (isa<Float8E5M2Type>(format))
    return {.width = 8,
            .mantissa = 2,
            .bias = 15,
            .largest = 57344,
            .overflow = 65536};
  if (isa<Float8E4M3FNType>(format))
    return {
        .width = 8, .mantissa = 3, .bias = 7, .largest = 448, .overflow = 480};
  return {.width = 4, .mantissa = 1, .bias = 1, .largest = 6, .overflow = 6};
}

/// Puts the fields where an f32 has them, and corrects the bias by a multiply,
/// which also normalizes subnormals.
Expr decodeFinite(Expr code, const Minifloat &format) {
  Expr top = code.resize(32) << (32 - format.width);
  int exponentBits = format.width - 1 - format.mantissa;
  uint32_t fields = (format.getSignBit() - 1) << format.getDroppedBits();
  Expr placed = shiftRightSigned(top, 8 - exponentBits) & (f32Sign | fields);
  return placed.asFloat() * std::ldexp(1.0, f32Bias - format.bias);
}

Expr decodeE8M0(Expr code) {
  constexpr uint32_t smallest = 1U << (f32Mantissa - 1);
  Expr bits = code.resize(32) << f32Mantissa;
  Expr power = bits.apply<arith::MaxUIOp>(smallest).asFloat();
  // Turns infinity, and nothing else, into NaN.
  return fma(power, 0, power);
}

/// Returns the code of `magnitude`, at most `format.overflow`, in the low bits
/// of an i32. Adding a power of two whose last place is the result's makes the
/// f32 adder round, for subnormal results too. The sum's mantissa then counts
/// the result's last places, and its exponent gives the result's.
Expr encodeMagnitude(Expr magnitude, const Minifloat &format) {
  int dropped = format.getDroppedBits();
  Expr power =
      maxNumber(magnitude, format.getSmallestNormal()).bits() & f32Exponent;
  // Cancels the lowest exponent that the sum can have, modulo 256.
  int lowestExponent = f32Bias + 1 - format.bias + dropped;
  int correction = -(lowestExponent << format.mantissa) & 0xff;
  Expr addend = power + ((dropped << f32Mantissa) + correction);
  Expr sum = (magnitude + addend.asFloat()).bits();
  return sum + (sum >> dropped);
}

Expr encodeMinifloat(Expr x, const Minifloat &format, bool saturate) {
  double limit = saturate ? format.largest : format.overflow;
  uint32_t allOnes = format.getSignBit() - 1;
  Expr code = encodeMagnitude(minNumber(abs(x), limit), format);
  Expr sign = (x.bits() >> (32 - format.width)) & format.getSignBit();
  code = (code & allOnes) | sign;
  // NaN has become the limit, which is right only if that is e4m3's NaN.
  bool limitIsNaN = format.mantissa == 3 && !saturate;
  return (limitIsNaN ? code : select(isNaN(x), allOnes, code)).resize(8);
}

Expr encodeBF16(Expr x) {
  constexpr uint32_t quietNaN = 0x7fc00000;
  Expr bits = x.bits();
  Expr rounded = bits + ((bits >> 16) & 1) + 0x7fff;
  return (select(isNaN(x), quietNaN, rounded) >> 16).resize(16);
}

/// Narrows an f64 to the f32 neighbour with an odd mantissa, unless it is
/// exact. Rounding that again equals rounding once.
Expr roundToOdd(Expr x) {
  Expr nearest = x.resizeFloat(32);
  Expr back = nearest.resizeFloat(64);
  Expr truncated = nearest.bits() - (abs(back) > abs(x)).resize(32);
  return (truncated | isUnequal(back, x).resize(32)).asFloat();
}

/// For up to 16 bits. Conversion instructions are slow, but adding 1.5 * 2^23
/// leaves the rounded integer in the low bits of the sum.
Expr roundToSmallInteger(Expr x, double lowest, double highest) {
  if (lowest < 0)
    x = select(isNaN(x), 0, x);
  return (minNumber(maxNumber(x, lowest), highest) + 0x1.8p23).bits();
}

} // namespace

Expr decodeFloat(Expr carried, Type format) {
  if (format.isF32() || format.isF64())
    return carried;
  if (format.isF16())
    return carried.resizeFloat(32);
  if (format.isBF16())
    return (carried.resize(32) << 16).asFloat();
  if (isa<Float8E8M0FNUType>(format))
    return decodeE8M0(carried);
  // It is the upper half of an f16.
  if (isa<Float8E5M2Type>(format))
    return (carried.resize(16) << 8).asFloat().resizeFloat(32);
  Minifloat minifloat = getMinifloat(format);
  Expr x = decodeFinite(carried, minifloat);
  if (isa<Float8E4M3FNType>(format))
    return select(abs(x) > minifloat.largest, notANumber, x);
  return x;
}

Expr encodeFloat(Expr x, Type format, bool saturate) {
  if (format.isF32() || format.isF64())
    return x.resizeFloat(format.getIntOrFloatBitWidth());
  if (x.getWidth() == 64)
    x = roundToOdd(x);
  if (format.isF16())
    return x.resizeFloat(16);
  if (format.isBF16())
    return encodeBF16(x);
  if (!isa<Float8E8M0FNUType>(format))
    return encodeMinifloat(x, getMinifloat(format), saturate);
  return (x.bits() >> f32Mantissa).resize(8);
}

Expr fmaToOdd(Expr lhs, Expr rhs, Expr addend) {
  // The product is exact, so Knuth's two-sum finds what the sum loses.
  Expr product = lhs * rhs;
  Expr sum = fma(lhs, rhs, addend);
  Expr added = sum - product;
  Expr lost = (product - (sum - added)) + (addend - added);
  Expr isInexact = abs(lost) > 0;
  Expr roundedAway = isInexact & ((lost.bits() ^ sum.bits()) < 0);
  return ((sum.bits() - roundedAway.resize(32)) | isInexact.resize(32))
      .asFloat();
}

Expr encodeStochastically(Expr x, Expr random, Type format) {
  Minifloat minifloat = getMinifloat(format);
  uint32_t dropped = (1U << minifloat.getDroppedBits()) - 1;
  Expr magnitude = abs(x);
  Expr clamped = minNumber(magnitude, minifloat.largest).bits();
  Expr rounded = ((clamped + (random & dropped)) & ~dropped).asFloat();
  rounded = select(rounded < minifloat.getSmallestNormal(), 0, rounded);
  return encodeFloat(select(magnitude < infinity, copySign(rounded, x), x),
                     format);
}

Expr decodeInteger(Expr carried, Type format, bool isSigned) {
  if (format.isInteger(1))
    return carried.resize(8, isSigned);
  if (format.isInteger(4) && isSigned)
    return shiftRightSigned(carried << 4, 4);
  return carried;
}

Expr smallIntegerToFloat(Expr carried, Type format, bool isSigned) {
  // The low bits of 2^23 count in ones. Flipping the sign bit adds a bias.
  uint32_t bias = isSigned ? 1U << (format.getIntOrFloatBitWidth() - 1) : 0;
  return (carried.resize(32) ^ (std::bit_cast<uint32_t>(0x1p23F) | bias))
             .asFloat() -
         (0x1p23 + bias);
}

Expr wrapInteger(Expr x, Type format, bool isSigned) {
  if (format.isInteger(4))
    return (x & 0xf).resize(8);
  return x.resize(format.getIntOrFloatBitWidth(), isSigned);
}

Expr roundToInteger(Expr x, Type format, bool isSigned) {
  auto width = static_cast<int>(format.getIntOrFloatBitWidth());
  double end = std::ldexp(1.0, isSigned ? width - 1 : width);
  double lowest = isSigned ? -end : 0;
  if (width <= 16 && x.getWidth() == 32)
    return wrapInteger(roundToSmallInteger(x, lowest, end - 1), format);

  // The highest integer may be no float, so it is chosen afterwards.
  Expr rounded = x.apply<math::RoundEvenOp>();
  Expr overflows = rounded >= end;
  Expr inRange = select(overflows | isNaN(x), 0, maxNumber(rounded, lowest));
  Type wide = x.getBuilder().getIntegerType(std::max(width, 32));
  Expr integer = isSigned ? inRange.castTo<arith::FPToSIOp>(wide)
                          : inRange.castTo<arith::FPToUIOp>(wide);
  Expr highest = integer.like(lowest) ^ -1;
  return wrapInteger(select(overflows, highest, integer), format);
}

} // namespace mlir::gpuprim
