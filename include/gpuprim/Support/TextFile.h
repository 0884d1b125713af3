// Where the bytes of MLIR, a batch file or a log become text, and lines.
#pragma once

#include "gpuprim/Support/Result.h"

#include <algorithm>
#include <string_view>

namespace gpuprim {

/// Text is UTF-8, with or without a byte order mark. Every syntax that we read
/// is ASCII, so other bytes need no decoding, and stay as they are.
inline Result<std::string_view> asText(std::string_view bytes,
                                       std::string_view name) {
  if (size_t zero = bytes.find('\0'); zero != std::string_view::npos)
    return makeError("'", name, "' is not UTF-8 text: byte ", zero,
                     " is zero. If it is UTF-16, save it as UTF-8")
        .as(ErrorKind::InvalidData);
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return bytes.substr(bytes.starts_with(mark) ? mark.size() : 0);
}

/// Removes the first line from `text`, and returns it without its LF, CRLF or
/// CR.
inline std::string_view takeLine(std::string_view &text) {
  std::string_view line(text.begin(), std::ranges::find_if(text, [](char byte) {
                          return byte == '\n' || byte == '\r';
                        }));
  text.remove_prefix(line.size());
  for (char end : {'\r', '\n'})
    if (text.starts_with(end))
      text.remove_prefix(1);
  return line;
}

} // namespace gpuprim
