// Prints a row for each entry of a log, with what became of its replay.

#include "Run/Ranking.h"

#include <cstdio>

namespace gpuprim::bench {

Ranking::Ranking(const Log &log) : log(log) {
  for (const LogEntry &entry : log.entries)
    if (entry.problem)
      outcomes[entry.problem->getRepro()] = {
          Verdict::Skipped, "--sample or --max-elements left it out"};
}

void Ranking::record(const Problem &problem, const Outcome &outcome) {
  if (auto found = outcomes.find(problem.getRepro()); found != outcomes.end())
    found->second = outcome;
}

void Ranking::printRow(const LogEntry &entry, bool isTiming) const {
  std::vector<std::string> texts = entry.getRemarks();
  Outcome outcome;
  if (entry.problem) {
    texts.insert(texts.begin(), entry.problem->getRepro());
    outcome = outcomes.at(texts.front());
  }
  if (outcome.verdict != Verdict::Passed)
    texts.push_back(
        (outcome.verdict == Verdict::Failed ? "FAILED: " : "not replayed: ") +
        outcome.reason);

  double share =
      log.milliseconds > 0 ? entry.milliseconds / log.milliseconds : 0;
  int width = std::printf("%11.3f %5.1f%%", entry.milliseconds, 100 * share);
  if (outcome.timings.run > 0)
    width += std::printf(" %11.3f", 1e3 * outcome.timings.run *
                                        static_cast<double>(entry.calls));
  else if (isTiming)
    width += std::printf(" %11s", "-");
  width += std::printf(" %7lld %7zu", static_cast<long long>(entry.calls),
                       entry.line);
  int indent = 0;
  for (const std::string &text : texts)
    std::printf("%*s  %s\n", std::exchange(indent, width), "", text.c_str());
}

void Ranking::print(bool isTiming) const {
  std::printf("%11s %6s%s %7s %7s  %s\n", "oneDNN ms", "share",
              isTiming ? "  gpuprim ms" : "", "calls", "line", "problem");
  double milliseconds = 0;
  for (const LogEntry &entry : log.entries) {
    printRow(entry, isTiming);
    milliseconds += entry.milliseconds;
  }
  std::printf(
      "these took %.3f ms of the %.3f ms of all primitives in the log\n",
      milliseconds, log.milliseconds);
}

} // namespace gpuprim::bench
