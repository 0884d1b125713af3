// Functions with one right result are computed in f32, step by step. The others
// are computed in f64 and rounded once.

#include "Reference/Scalar.h"

#include "Problem/Numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numbers>

namespace gpuprim::bench {
namespace {

/// NaN wins, and -0 is below +0.
float maximum(float lhs, float rhs) {
  if (std::isnan(lhs) || std::isnan(rhs))
    return lhs + rhs;
  return lhs > rhs || (lhs == rhs && std::signbit(rhs)) ? lhs : rhs;
}

float minimum(float lhs, float rhs) { return -maximum(-lhs, -rhs); }

float hardSigmoid(float x, float alpha, float beta) {
  return minimum(maximum((alpha * x) + beta, 0), 1);
}

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

double softPlus(double x) {
  return std::max(x, 0.0) + std::log1p(std::exp(-std::fabs(x)));
}

double approximate(Activation activation, double x, double alpha, double beta) {
  using std::numbers::pi;
  switch (activation) {
  case Activation::Elu:
    return x > 0 ? x : alpha * std::expm1(x);
  case Activation::SoftRelu:
    return softPlus(alpha * x) / alpha;
  case Activation::Pow:
    return alpha * std::pow(x, beta);
  case Activation::Logistic:
    return logistic(x);
  case Activation::Swish:
    return x * logistic(alpha * x);
  case Activation::GeluErf:
    return 0.5 * x * (1 + std::erf(x / std::numbers::sqrt2));
  case Activation::GeluTanh:
    return 0.5 * x *
           (1 + std::tanh(std::sqrt(2 / pi) * (x + (0.044715 * x * x * x))));
  case Activation::Mish:
    return x * std::tanh(softPlus(x));
  case Activation::Sqrt:
    return std::sqrt(x);
  case Activation::Exp:
    return std::exp(x);
  case Activation::Log:
    return std::log(x);
  default:
    return std::tanh(x);
  }
}

/// Word `index % 4` of Philox4x32-10 at counter `index / 4`.
uint32_t philox(uint32_t seed, uint64_t index) {
  std::array<uint32_t, 4> words{static_cast<uint32_t>(index >> 2),
                                static_cast<uint32_t>(index >> 34), 0, 0};
  std::array<uint32_t, 2> key{seed, 0};
  for (int round = 0; round < 10; ++round) {
    uint64_t first = uint64_t{0xD2511F53} * words[0];
    uint64_t second = uint64_t{0xCD9E8D57} * words[2];
    words = {static_cast<uint32_t>(second >> 32) ^ words[1] ^ key[0],
             static_cast<uint32_t>(second),
             static_cast<uint32_t>(first >> 32) ^ words[3] ^ key[1],
             static_cast<uint32_t>(first)};
    key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
  }
  return words[index % 4];
}

} // namespace

void applyBinary(BinaryAlgorithm algorithm, std::span<float> lhs,
                 std::span<const float> rhs) {
  auto apply = [&](auto function) {
    for (size_t index = 0; index < lhs.size(); ++index)
      lhs[index] = static_cast<float>(function(lhs[index], rhs[index]));
  };
  switch (algorithm) {
  case BinaryAlgorithm::Add:
    return apply(std::plus());
  case BinaryAlgorithm::Sub:
    return apply(std::minus());
  case BinaryAlgorithm::Mul:
    return apply(std::multiplies());
  case BinaryAlgorithm::Div:
    return apply(std::divides());
  case BinaryAlgorithm::Min:
    return apply(minimum);
  case BinaryAlgorithm::Max:
    return apply(maximum);
  case BinaryAlgorithm::Ge:
    return apply(std::greater_equal());
  case BinaryAlgorithm::Gt:
    return apply(std::greater());
  case BinaryAlgorithm::Le:
    return apply(std::less_equal());
  case BinaryAlgorithm::Lt:
    return apply(std::less());
  case BinaryAlgorithm::Eq:
    return apply(std::equal_to());
  default:
    return apply(std::not_equal_to());
  }
}

float activate(Activation activation, float x, float alpha, float beta) {
  switch (activation) {
  case Activation::Relu:
    return x > 0 ? x : alpha * x;
  case Activation::Linear:
    return (alpha * x) + beta;
  case Activation::Clip:
  case Activation::ClipV2:
    return x > alpha ? std::min(x, beta) : alpha;
  case Activation::HardSigmoid:
    return hardSigmoid(x, alpha, beta);
  case Activation::HardSwish:
    return x * hardSigmoid(x, alpha, beta);
  case Activation::Round:
    return std::nearbyint(x);
  case Activation::Abs:
    return std::fabs(x);
  case Activation::Square:
    return x * x;
  default:
    return static_cast<float>(approximate(activation, x, alpha, beta));
  }
}

float roundStochastically(DataType type, float value, uint32_t seed,
                          uint64_t index) {
  if (!std::isfinite(value))
    return value;
  Fp8Limits limits = getFp8Limits(type);
  uint32_t dropped = (1U << (23 - limits.mantissaBits)) - 1;
  uint32_t bits = std::bit_cast<uint32_t>(std::fabs(value)) +
                  (philox(seed, index) & dropped);
  float magnitude =
      std::min(std::bit_cast<float>(bits & ~dropped), limits.largest);
  return std::copysign(magnitude < limits.smallestNormal ? 0 : magnitude,
                       value);
}

} // namespace gpuprim::bench
