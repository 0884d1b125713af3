// Splitting, joining and reading the small pieces of text in problem lists.
#pragma once

#include "gpuprim/Support/Result.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpuprim::bench {

/// Returns `parts`, printed one after another.
template <typename... Parts>
std::string concat(const Parts &...parts) {
  return makeError(parts...).message;
}

/// Keeps empty pieces, so the result is never empty.
inline std::vector<std::string_view> split(std::string_view text,
                                           char separator) {
  std::vector<std::string_view> pieces;
  while (true) {
    size_t end = text.find(separator);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos)
      return pieces;
    text.remove_prefix(end + 1);
  }
}

template <typename Range>
std::string join(const Range &items, std::string_view separator) {
  std::ostringstream text;
  std::string_view before;
  for (const auto &item : items)
    text << std::exchange(before, separator) << item;
  return text.str();
}

/// For quoting a file, whose bytes must not hide or steer a terminal.
inline std::string makePrintable(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return text;
}

inline bool consumePrefix(std::string_view &text, std::string_view prefix) {
  if (!text.starts_with(prefix))
    return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Reads all of `text` as a finite `Number`.
template <typename Number>
Result<Number> parseNumber(std::string_view text) {
  Number number{};
  auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || !std::isfinite(number))
    return makeError("expected ",
                     std::is_integral_v<Number> ? "an integer" : "a number",
                     " within range, not '", text, "'");
  return number;
}

/// Reads the enumerator that has `text` at its position in `names`.
template <typename Enum>
Result<Enum> parseName(std::string_view text,
                       std::span<const std::string_view> names) {
  for (size_t index = 0; index < names.size(); ++index)
    if (names[index] == text)
      return static_cast<Enum>(index);
  return makeError("'", text, "' is not one of ", join(names, ", "));
}

template <typename Slot, typename T>
Status assign(Slot &slot, Result<T> result) {
  GPUPRIM_TRY(result);
  slot = std::move(*result);
  return {};
}

/// Reads each piece of `text` with `parse`, which returns a `Result<T>`.
template <typename T, typename Parse>
Result<std::vector<T>> parseList(std::string_view text, char separator,
                                 Parse parse) {
  std::vector<T> items;
  for (std::string_view piece : split(text, separator))
    GPUPRIM_TRY(assign(items.emplace_back(), parse(piece)));
  return items;
}

} // namespace gpuprim::bench
