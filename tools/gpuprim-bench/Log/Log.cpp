// Adds up the lines of a log that describe the same problem.

#include "Log/Log.h"

#include "Log/Translate.h"
#include "Problem/Text.h"

#include <algorithm>
#include <map>

namespace gpuprim::bench {
namespace {

class LogCollector {
public:
  void add(const LogLine &line) {
    double milliseconds = line.milliseconds ? *line.milliseconds : 0;
    log.milliseconds += milliseconds;
    bool isKindLost = !line.milliseconds && line.record.propagation.empty();
    if (!isKindLost && !isReplayed(line.record.primitive))
      return;
    LogEntry &entry = log.entries[findEntry(line)];
    ++entry.calls;
    entry.milliseconds += milliseconds;
  }

  Log finish() {
    for (LogEntry &entry : log.entries)
      if (entry.problem)
        entry.problem->name = concat("line", entry.line, "*", entry.calls);
    std::ranges::sort(log.entries, {}, [](const LogEntry &entry) {
      return std::pair(-entry.milliseconds, entry.line);
    });
    return std::move(log);
  }

private:
  size_t findEntry(const LogLine &line) {
    if (!line.milliseconds) {
      log.entries.push_back({line.number, line.milliseconds.error()});
      return log.entries.size() - 1;
    }
    auto [known, isNew] = byRecord.try_emplace(line.record);
    if (isNew)
      known->second = addRecord(line);
    return known->second;
  }

  /// Lines may differ in what the problem does not hold, such as the engine.
  size_t addRecord(const LogLine &line) {
    std::set<std::string> notes;
    Result<Problem> problem = translate(line.record, notes);
    size_t index = log.entries.size();
    if (problem)
      index = byRepro.try_emplace(problem->getRepro(), index).first->second;
    if (index == log.entries.size())
      log.entries.push_back({line.number, std::move(problem)});
    log.entries[index].notes.merge(notes);
    return index;
  }

  Log log;
  std::map<LogRecord, size_t> byRecord;
  std::map<std::string, size_t> byRepro;
};

} // namespace

std::vector<std::string> LogEntry::getRemarks() const {
  std::vector<std::string> remarks;
  if (!problem)
    remarks.push_back("not replayed: " + problem.error().message);
  for (const std::string &note : notes)
    remarks.push_back("note: " + note);
  for (std::string &remark : remarks)
    remark = makePrintable(remark);
  return remarks;
}

Log parseLog(std::string_view text) {
  LogCollector collector;
  forEachExecution(text, [&](const LogLine &line) { collector.add(line); });
  return collector.finish();
}

} // namespace gpuprim::bench
