// Finds batch files, and splits them into tokens.
#pragma once

#include "gpuprim/Support/Result.h"

#include <filesystem>
#include <vector>

namespace gpuprim::bench {

struct Token {
  std::string text;
  /// 0 on the command line.
  size_t line = 0;
};

struct TokenList {
  std::filesystem::path path;
  std::vector<Token> tokens;

  /// Returns `error` with the file and line of `token` before it.
  Error locate(const Token &token, const Error &error) const;
};

/// Drops comments, and glues tokens at backslashes.
Result<TokenList> tokenize(std::string_view bytes,
                           const std::filesystem::path &path);

/// Limits what one run reads. Lists that each include the next one twice would
/// otherwise take years.
class ListReader {
public:
  /// The error is `InvalidData` if the file is not text.
  Result<TokenList> read(const std::filesystem::path &path);

private:
  size_t files = 0;
  size_t bytes = 0;
};

/// The files below `folder` in order, but none whose name or whose folder's
/// starts with a dot.
Result<std::vector<std::filesystem::path>>
findVisibleFiles(const std::filesystem::path &folder);

} // namespace gpuprim::bench
