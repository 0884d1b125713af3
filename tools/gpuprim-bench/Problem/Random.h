// Random numbers that one seed repeats on every platform.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>

namespace gpuprim::bench {

/// The `counter`th output of SplitMix64.
constexpr uint64_t hashCounter(uint64_t counter) {
  uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

class Random {
public:
  explicit Random(uint64_t seed) : counter(hashCounter(seed)) {}

  uint64_t bits() { return hashCounter(counter++); }

  /// Both ends are possible.
  int64_t integer(int64_t low, int64_t high) {
    return low +
           static_cast<int64_t>(bits() % static_cast<uint64_t>(high - low + 1));
  }

  size_t index(size_t size) { return bits() % size; }

  double real(double low, double high) {
    return low + ((high - low) * 0x1p-53 * static_cast<double>(bits() >> 11));
  }

  bool percent(int chance) { return integer(0, 99) < chance; }

  template <typename Range>
  auto pick(const Range &items) {
    return std::begin(items)[index(std::size(items))];
  }

  template <typename T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[index(items.size())];
  }

  template <typename Range>
  void shuffle(Range &items) {
    for (size_t size = items.size(); size > 1; --size)
      std::swap(items[size - 1], items[index(size)]);
  }

private:
  uint64_t counter;
};

} // namespace gpuprim::bench
