// Splits a log into messages, and a message into the columns of its template.

#include "Log/Record.h"

#include "Problem/Text.h"
#include "gpuprim/Support/TextFile.h"

#include <algorithm>

namespace gpuprim::bench {
namespace {

using LogFields = std::span<const std::string_view>;

/// Follows `onednn`, `dnnl` or `mkldnn`.
constexpr std::string_view messageMarker = "_verbose,";

constexpr std::string_view defaultTemplate =
    "operation,engine,primitive,implementation,prop_kind,memory_descriptors,"
    "attributes,auxiliary,problem_desc,exec_time";

/// Drops a format version, a timestamp and the component's name.
LogFields skipPreamble(LogFields fields) {
  auto start = std::ranges::find_if_not(fields, [](std::string_view field) {
    consumePrefix(field, "v");
    return field == "primitive" || parseNumber<double>(field);
  });
  return {start, fields.end()};
}

/// A program that wraps the log's lines may put more text after the number.
Result<double> parseMilliseconds(std::string_view text) {
  Result<double> time = parseNumber<double>(
      text.substr(0, text.find_first_not_of("0123456789.e+-")));
  if (!time || *time < 0)
    return makeError("the line is cut short");
  return time;
}

class MessageReader {
public:
  explicit MessageReader(const std::function<void(const LogLine &)> &visit)
      : visit(visit) {}

  void read(std::string_view message, size_t number) {
    std::vector<std::string_view> all = split(message, ',');
    LogFields fields = skipPreamble(all);
    if (fields.empty() || (fields.size() == 1 && fields.front() != "info"))
      visit({number, {}, parseMilliseconds("")});
    else if (fields.front() == "info")
      readTemplate(fields.subspan(1));
    else if (fields.front() == "exec")
      visit(readExecution(fields, number));
  }

private:
  void readTemplate(LogFields fields) {
    // Every later line searches the columns, of which oneDNN prints about ten.
    constexpr size_t maxColumns = 64;
    if (fields.empty() || fields.size() > maxColumns ||
        fields.back() != "exec_time")
      return;
    auto first = std::ranges::find_if(fields, [](std::string_view field) {
      return field == "operation" || field.ends_with("template:operation");
    });
    if (first != fields.end())
      columns.assign(first, fields.end());
  }

  LogLine readExecution(LogFields fields, size_t number) const {
    auto get = [&](std::string_view column) {
      auto position = static_cast<size_t>(std::ranges::find(columns, column) -
                                          columns.begin());
      return position < std::min(columns.size(), fields.size())
                 ? fields[position]
                 : std::string_view();
    };
    std::string time(get("exec_time"));
    // A program that sets its locale may print a decimal comma.
    if (fields.size() == columns.size() + 1 && parseNumber<unsigned>(time))
      time.append(".").append(fields.back());
    return {number,
            {get("engine"), get("primitive"), get("prop_kind"),
             get("memory_descriptors"), get("attributes"), get("auxiliary"),
             get("problem_desc")},
            parseMilliseconds(time)};
  }

  const std::function<void(const LogLine &)> &visit;
  std::vector<std::string_view> columns = split(defaultTemplate, ',');
};

/// Returns where the first marker of oneDNN's ends.
size_t findMessage(std::string_view line) {
  for (size_t at = line.find(messageMarker); at != std::string_view::npos;
       at = line.find(messageMarker, at + 1))
    if (std::string_view name = line.substr(0, at);
        name.ends_with("dnn") || name.ends_with("dnnl"))
      return at + messageMarker.size();
  return std::string_view::npos;
}

} // namespace

void forEachExecution(std::string_view log,
                      const std::function<void(const LogLine &)> &visit) {
  MessageReader reader(visit);
  for (size_t number = 1; !log.empty(); ++number) {
    std::string_view line = takeLine(log);
    // Processes that share a file may start a message inside another's.
    for (size_t start = findMessage(line); start != std::string_view::npos;) {
      line.remove_prefix(start);
      start = findMessage(line);
      reader.read(line.substr(0, start), number);
    }
  }
}

} // namespace gpuprim::bench
