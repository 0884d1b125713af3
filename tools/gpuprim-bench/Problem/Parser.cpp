// Splits lists into tokens, and follows --batch into files and folders.

#include "Problem/Parser.h"

#include "Problem/Settings.h"
#include "Problem/Text.h"
#include "gpuprim/Support/File.h"

#include <algorithm>
#include <filesystem>

namespace gpuprim::bench {
namespace {

namespace fs = std::filesystem;

constexpr size_t maxListDepth = 32;
/// Lists that each include the next one twice would otherwise take years.
constexpr size_t maxListsRead = 20'000;

struct Token {
  std::string text;
  std::string location;
};

std::vector<Token> tokenize(std::string_view text, std::string_view file) {
  consumePrefix(text, "\xEF\xBB\xBF");
  std::vector<Token> tokens;
  bool glues = false;
  size_t number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    std::istringstream words{std::string(line)};
    for (std::string word; words >> word && !word.starts_with('#');) {
      bool endsInBackslash = word.ends_with('\\');
      if (endsInBackslash)
        word.pop_back();
      if (glues && !tokens.empty())
        tokens.back().text += word;
      else if (!word.empty())
        tokens.push_back({word, concat(file, ":", number)});
      glues = endsInBackslash;
    }
  }
  return tokens;
}

Result<std::vector<Token>> tokenizeFile(const fs::path &path) {
  Result<std::string> text = readFile(path, file_limit::batch);
  GPUPRIM_TRY(text);
  return tokenize(*text, path.string());
}

Result<std::vector<fs::path>> listFiles(const fs::path &folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error))
    if (entry->is_regular_file(error))
      files.push_back(entry->path());
  if (error)
    return makeError("cannot read ", folder, ": ", error.message());
  std::ranges::sort(files);
  return files;
}

Error locate(const Token &token, const Error &error) {
  return makeError(token.location, ": ", error.message);
}

class Parser {
public:
  /// `folder` is where a relative --batch looks first.
  Status parse(const std::vector<Token> &tokens, const fs::path &folder) {
    for (const Token &token : tokens) {
      std::string_view text = token.text;
      if (consumePrefix(text, "--batch="))
        GPUPRIM_TRY(parseBatch(token, folder, text));
      else if (Status status = parseToken(text); !status)
        return locate(token, status.error());
    }
    return {};
  }

  std::vector<Problem> takeProblems() { return std::move(problems); }

private:
  /// What flows into a batch file, and out of it again.
  struct State {
    std::optional<Driver> driver;
    std::map<Driver, Settings> settings;
  };

  Status parseToken(std::string_view text) {
    std::string_view option = text;
    bool isOption = consumePrefix(option, "--");
    if (isOption &&
        assign(state.driver, parseName<Driver>(option, driverNames)))
      return {};
    if (!state.driver)
      return makeError("'", text, "' is not known here: problems start with ",
                       "a driver, one of --", join(driverNames, ", --"));
    Settings &settings =
        state.settings.try_emplace(*state.driver, *state.driver).first->second;
    if (!isOption)
      return settings.expand(text, problems);
    if (option == "reset") {
      settings.reset();
      return {};
    }
    size_t equals = option.find('=');
    if (equals == std::string_view::npos)
      return makeError("'", text, "' is neither a driver nor --OPTION=VALUE");
    return settings.set(option.substr(0, equals), option.substr(equals + 1));
  }

  Status parseBatch(const Token &token, const fs::path &folder,
                    std::string_view name) {
    std::error_code error;
    fs::path path = fs::exists(folder / name, error) ? folder / name : name;
    if (fs::is_directory(path, error))
      return parseFolder(token, path);
    Result<std::vector<Token>> tokens = tokenizeFile(path);
    if (!tokens)
      return locate(token, tokens.error());
    return parseFile(token, path, *tokens);
  }

  Status parseFile(const Token &token, const fs::path &path,
                   const std::vector<Token> &tokens) {
    std::error_code error;
    for (const fs::path &open : openFiles)
      if (fs::equivalent(open, path, error))
        return locate(token, makeError(path, " includes itself"));
    if (openFiles.size() == maxListDepth)
      return locate(
          token, makeError("batch files nest at most ", maxListDepth, " deep"));
    if (++listsRead > maxListsRead)
      return locate(token, makeError("a run includes batch files at most ",
                                     maxListsRead, " times"));
    openFiles.push_back(path);
    Status status = parse(tokens, path.parent_path());
    openFiles.pop_back();
    return status;
  }

  /// Each list starts from the defaults, under the driver that its folder
  /// names.
  Status parseFolder(const Token &token, const fs::path &folder) {
    Result<std::vector<fs::path>> files = listFiles(folder);
    if (!files)
      return locate(token, files.error());
    State outside = state;
    size_t before = problems.size();
    for (const fs::path &path : *files) {
      Result<std::vector<Token>> tokens = tokenizeFile(path);
      if (!tokens)
        return locate(token, tokens.error());
      // Other files are prose, or bare shapes for a list to include.
      if (tokens->empty() || !tokens->front().text.starts_with("--"))
        continue;
      state = {outside.driver};
      std::error_code error;
      fs::path parent = fs::canonical(path.parent_path(), error).filename();
      if (auto named = parseName<Driver>(parent.string(), driverNames))
        state.driver = *named;
      GPUPRIM_TRY(parseFile(token, path, *tokens));
    }
    state = std::move(outside);
    if (problems.size() == before)
      return locate(token, makeError(folder, " holds no list of problems"));
    return {};
  }

  State state;
  std::vector<fs::path> openFiles;
  size_t listsRead = 0;
  std::vector<Problem> problems;
};

Result<std::vector<Problem>> parseTokens(const std::vector<Token> &tokens) {
  Parser parser;
  GPUPRIM_TRY(parser.parse(tokens, {}));
  return parser.takeProblems();
}

} // namespace

Result<std::vector<Problem>>
parseArguments(std::span<const std::string> arguments) {
  std::vector<Token> tokens;
  for (const std::string &argument : arguments)
    tokens.push_back({argument, "command line"});
  return parseTokens(tokens);
}

Result<std::vector<Problem>> parseText(std::string_view text,
                                       std::string_view name) {
  return parseTokens(tokenize(text, name));
}

} // namespace gpuprim::bench
