// Reads and writes NumPy's .npy format.
#pragma once

#include "gpuprim/Support/Result.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprim::npy {

struct Type {
  /// NumPy's letter: f, i, u, V...
  char kind = 'u';
  int64_t bytes = 1;

  bool operator==(const Type &) const = default;
  /// As NumPy prints it: float32.
  std::string getName() const;
};

struct Header {
  Type type;
  std::vector<int64_t> shape;

  /// Returns nothing if the size overflows.
  std::optional<int64_t> getDataBytes() const;
  /// As NumPy prints it: (2, 3).
  std::string formatShape() const;
};

struct Array {
  Header header;
  /// Row-major and little-endian.
  std::string data;
};

/// Takes formats 1 to 3, in either byte order and either dim order. If the
/// elements are not numbers, the error says that `expectedType` was expected.
Result<Array> parse(std::string file,
                    std::string_view expectedType = "numbers");

/// Returns what precedes row-major, little-endian data in a file.
std::string serialize(const Header &header);

} // namespace gpuprim::npy
