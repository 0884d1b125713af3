// Reads batch files within a run's limits, and splits their lines into words.

#include "Problem/ListFiles.h"

#include "gpuprim/Support/File.h"
#include "gpuprim/Support/TextFile.h"

#include <algorithm>

namespace gpuprim::bench {

namespace fs = std::filesystem;

/// Removes the first word from `line`, and returns it; empty if there is none.
static std::string_view takeWord(std::string_view &line) {
  constexpr std::string_view blanks = " \t\f\v";
  line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
  std::string_view word = line.substr(0, line.find_first_of(blanks));
  line.remove_prefix(word.size());
  return word;
}

Error TokenList::locate(const Token &token, const Error &error) const {
  if (token.line == 0)
    return error.prefixed(path.string(), ": ");
  return error.prefixed(path.string(), ":", token.line, ": ");
}

Result<TokenList> tokenize(std::string_view bytes, const fs::path &path) {
  Result<std::string_view> text = asText(bytes, path.string());
  GPUPRIM_TRY(text);
  TokenList list{path};
  bool glues = false;
  for (size_t number = 1; !text->empty(); ++number) {
    std::string_view line = takeLine(*text);
    for (std::string_view word = takeWord(line);
         !word.empty() && !word.starts_with('#'); word = takeWord(line)) {
      bool endsInBackslash = word.ends_with('\\');
      if (endsInBackslash)
        word.remove_suffix(1);
      if (glues && !list.tokens.empty())
        list.tokens.back().text += word;
      else if (!word.empty())
        list.tokens.push_back({std::string(word), number});
      glues = endsInBackslash;
    }
  }
  return list;
}

Result<TokenList> ListReader::read(const fs::path &path) {
  constexpr size_t maxFiles = 20'000;
  constexpr size_t maxBytes = size_t{64} << 20;
  if (++files > maxFiles)
    return makeError("a run includes batch files at most ", maxFiles, " times");
  Result<std::string> contents = readFile(path, file_limit::batch);
  GPUPRIM_TRY(contents);
  bytes += contents->size();
  if (bytes > maxBytes)
    return makeError("a run includes at most ", maxBytes >> 20,
                     " MiB of batch files");
  return tokenize(*contents, path);
}

Result<std::vector<fs::path>> findVisibleFiles(const fs::path &folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error)) {
    if (entry->path().filename().string().starts_with('.'))
      entry.disable_recursion_pending();
    else if (entry->is_regular_file(error))
      files.push_back(entry->path());
  }
  if (error)
    return makeError("cannot read ", folder, ": ", error.message());
  std::ranges::sort(files);
  return files;
}

} // namespace gpuprim::bench
