// Parses and prints oneDNN's format tags, and the names of trailers.
#include "gpuprim/Layout/Layout.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace gpuprim {

namespace {

constexpr std::string_view kLetters = "abcdefghijkl";
constexpr std::string_view kDigits = "0123456789";

/// The dims of each family of aliases, in logical order.
constexpr auto kAliasFamilies = std::to_array<std::string_view>(
    {"x", "nc", "ncw", "nchw", "ncdhw", "oi", "oiw", "oihw", "oidhw", "goiw",
     "goihw", "goidhw", "tn", "tnc", "ldnc", "ldio", "ldgo", "ldigo"});

constexpr auto kCompensationNames =
    std::to_array<std::string_view>({"s8s8", "zero_point", "rnn"});

bool isCapital(char letter) { return letter >= 'A' && letter <= 'Z'; }

char toLower(char letter) {
  return isCapital(letter) ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// Returns the names, in logical order, of the dims that `outer` lists.
Result<std::string_view> findDimNames(std::string_view outer) {
  if (outer.empty())
    return makeError("it must start with the letters of its dims");
  if (outer.size() > kLetters.size())
    return makeError("it has ", outer.size(), " dims, but the limit is ",
                     kMaxRank);
  std::string lower(outer);
  std::ranges::transform(lower, lower.begin(), toLower);
  std::string_view letters = kLetters.substr(0, outer.size());
  if (std::ranges::is_permutation(lower, letters))
    return letters;
  for (std::string_view family : kAliasFamilies)
    if (std::ranges::is_permutation(lower, family))
      return family;
  return makeError("'", outer, "' is neither an order of the letters '",
                   letters, "' nor an alias such as nchw, goihw or ldigo");
}

Result<std::vector<InnerBlock>> parseBlocks(std::string_view text,
                                            std::string_view names) {
  std::vector<InnerBlock> blocks;
  while (!text.empty()) {
    size_t length = text.find_first_not_of(kDigits);
    if (length == 0 || length == std::string_view::npos)
      return makeError("expected a block such as 16b, but found '", text, "'");
    int64_t size = 0;
    std::string_view digits = text.substr(0, length);
    if (std::from_chars(digits.data(), digits.data() + digits.size(), size)
            .ec != std::errc())
      return makeError("block size ", digits, " is too large");
    size_t dim = names.find(text[length]);
    if (dim == std::string_view::npos)
      return makeError("a block's letter must be one of '", names,
                       "', but is '", text[length], "'");
    blocks.push_back({static_cast<int>(dim), size});
    text.remove_prefix(length + 1);
  }
  return blocks;
}

bool isBlocked(const Layout &layout, int dim) {
  return std::ranges::count(layout.blocks, dim, &InnerBlock::dim) != 0;
}

Result<Layout> parseDimsAndBlocks(std::string_view tag) {
  std::string_view outer = tag.substr(0, tag.find_first_of(kDigits));
  Result<std::string_view> names = findDimNames(outer);
  GPUPRIM_TRY(names);
  auto blocks = parseBlocks(tag.substr(outer.size()), *names);
  GPUPRIM_TRY(blocks);

  Layout layout{.blocks = std::move(*blocks)};
  for (char letter : outer) {
    int dim = static_cast<int>(names->find(toLower(letter)));
    if (isCapital(letter) != isBlocked(layout, dim))
      return makeError("a capital marks a dim with blocks, but '", letter,
                       "' has ", isCapital(letter) ? "none" : "a block");
    layout.order.push_back(dim);
  }
  GPUPRIM_TRY(layout.verify());
  return layout;
}

} // namespace

Result<Layout> Layout::parseTag(std::string_view tag) {
  Result<Layout> layout = parseDimsAndBlocks(tag);
  if (!layout)
    return makeError("invalid tag '", tag, "': ", layout.error().message);
  return layout;
}

std::string Layout::getTag() const {
  std::string tag;
  for (int dim : order)
    tag += static_cast<char>((isBlocked(*this, dim) ? 'A' : 'a') + dim);
  for (const InnerBlock &block : blocks)
    tag += std::to_string(block.size) + kLetters[block.dim];
  return tag;
}

std::string_view getName(CompensationKind kind) {
  return kCompensationNames[static_cast<size_t>(kind)];
}

std::optional<CompensationKind> findCompensationKind(std::string_view name) {
  for (size_t kind = 0; kind < kCompensationNames.size(); ++kind)
    if (kCompensationNames[kind] == name)
      return static_cast<CompensationKind>(kind);
  return std::nullopt;
}

} // namespace gpuprim
