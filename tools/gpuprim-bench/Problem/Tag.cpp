// Reads a tag's letters and blocks, and maps the letters to dims.

#include "Problem/Tag.h"

#include "Problem/Text.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>

namespace gpuprim::bench {
namespace {

constexpr std::string_view alphabet = "abcdefghijkl";
constexpr int64_t maxBlockVolume = int64_t{1} << 40;

/// The letters of each family of aliases, in logical order.
constexpr auto aliasFamilies = std::to_array<std::string_view>(
    {"nc", "ncw", "nchw", "ncdhw", "oi", "oiw", "oihw", "oidhw", "goiw",
     "goihw", "goidhw", "tn", "tnc", "ldnc", "ldio", "ldgo", "ldigo"});

/// A tag whose letters are not yet dims.
struct Spelling {
  /// In lower case.
  std::string outer;
  std::vector<std::pair<int64_t, char>> blocks;

  bool hasBlock(char letter) const {
    return std::ranges::any_of(
        blocks, [&](const auto &block) { return block.second == letter; });
  }
};

char toLower(char letter) {
  return static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
}

Result<Spelling> readSpelling(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  std::string_view outer = text.substr(0, text.find_first_of(digits));
  // Each letter, and an `x`.
  if (outer.size() > alphabet.size() + 1)
    return makeError("it has more than ", alphabet.size(), " dims");
  Spelling spelling;
  std::ranges::transform(outer, std::back_inserter(spelling.outer), toLower);

  int64_t volume = 1;
  for (text.remove_prefix(outer.size()); !text.empty();) {
    size_t end = text.find_first_not_of(digits);
    Result<int64_t> size = parseNumber<int64_t>(text.substr(0, end));
    if (!size || *size == 0 || end == std::string_view::npos)
      return makeError("a block is a positive size and then a letter");
    if (*size > maxBlockVolume / volume)
      return makeError("its blocks are too large");
    if (text[end] == 'x' || spelling.outer.find(text[end]) == std::string::npos)
      return makeError("a block's letter is a dim's, in lower case");
    volume *= *size;
    spelling.blocks.emplace_back(*size, text[end]);
    text.remove_prefix(end + 1);
  }
  for (char letter : outer)
    if ((letter != toLower(letter)) != spelling.hasBlock(toLower(letter)))
      return makeError("a dim is a capital exactly when it has blocks");
  return spelling;
}

/// Replaces `x` by the letters that it stands for, and drops those past `rank`.
void expandMetaTag(Spelling &spelling, size_t rank) {
  size_t position = spelling.outer.find('x');
  if (position == std::string::npos)
    return;
  spelling.outer.erase(position, 1);
  size_t first = spelling.outer.empty() ? 0 : 2;
  for (char letter : spelling.outer)
    first = std::max(first, alphabet.find(letter) + 1);
  // The lone `x` is a vector.
  size_t end = spelling.outer.empty() ? 1 : alphabet.size();
  spelling.outer.insert(position, alphabet.substr(first, end - first));

  auto isPastRank = [&](char letter) {
    return alphabet.substr(rank).find(letter) != std::string_view::npos;
  };
  std::erase_if(spelling.outer, isPastRank);
  std::erase_if(spelling.blocks,
                [&](const auto &block) { return isPastRank(block.second); });
}

/// Returns the letters of `outer` in logical order.
Result<std::string_view> findLogicalOrder(std::string_view outer) {
  std::string_view letters = alphabet.substr(0, outer.size());
  if (!outer.empty() && std::ranges::is_permutation(outer, letters))
    return letters;
  for (std::string_view family : aliasFamilies)
    if (std::ranges::is_permutation(outer, family))
      return family;
  return makeError("it must name each dim once, by letter or as an alias does");
}

Result<Tag> readTag(std::string_view text, size_t rank) {
  Result<Spelling> spelling = readSpelling(text);
  GPUPRIM_TRY(spelling);
  expandMetaTag(*spelling, rank);
  Result<std::string_view> logical = findLogicalOrder(spelling->outer);
  GPUPRIM_TRY(logical);
  Tag tag;
  for (char letter : spelling->outer)
    tag.order.push_back(logical->find(letter));
  for (auto [size, letter] : spelling->blocks)
    tag.blocks.push_back({size, logical->find(letter)});
  return tag;
}

} // namespace

Tag Tag::rowMajor(size_t rank) {
  Tag tag;
  tag.order.resize(rank);
  std::iota(tag.order.begin(), tag.order.end(), size_t{0});
  return tag;
}

int64_t Tag::getBlockSize(size_t dim) const {
  int64_t size = 1;
  for (const Block &block : blocks)
    if (block.dim == dim)
      size *= block.size;
  return size;
}

std::string Tag::toString() const {
  std::string text;
  for (size_t dim : order) {
    bool isBlocked = std::ranges::count(blocks, dim, &Block::dim) > 0;
    text += static_cast<char>((isBlocked ? 'A' : 'a') + dim);
  }
  for (const Block &block : blocks)
    text += std::to_string(block.size) + alphabet[block.dim];
  return text;
}

Status checkTagSyntax(std::string_view text) {
  if (Result<Tag> tag = readTag(text, maxRank); !tag)
    return makeError("'", text, "' is not a tag: ", tag.error().message);
  return {};
}

Result<Tag> resolveTag(std::string_view text, size_t rank) {
  Result<Tag> tag = readTag(text, std::min(rank, maxRank));
  if (tag && tag->order.size() != rank)
    return makeError("a tag has the wrong rank");
  return tag;
}

} // namespace gpuprim::bench
