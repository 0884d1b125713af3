// oneDNN's format tags, with their aliases and benchdnn's `x` meta tags.
// Written apart from lib/Layout, so that each checks the other.
#pragma once

#include "gpuprim/Support/Result.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprim::bench {

constexpr size_t maxRank = 12;

struct Block {
  int64_t size;
  size_t dim;

  bool operator==(const Block &) const = default;
};

/// A tag at one rank. Both lists run from slowest to fastest.
struct Tag {
  std::vector<size_t> order;
  std::vector<Block> blocks;

  static Tag rowMajor(size_t rank);
  /// The product of the block sizes of `dim`.
  int64_t getBlockSize(size_t dim) const;
  /// The tag in the letters a to l.
  std::string toString() const;
};

/// Fails if `text` is a tag at no rank.
Status checkTagSyntax(std::string_view text);

/// Fails if `text` is not a tag at `rank`.
Result<Tag> resolveTag(std::string_view text, size_t rank);

} // namespace gpuprim::bench
