// Selects the problems, and prints them or hands them to workers.

#include "Run/Tool.h"

#include "Common/Main.h"
#include "Problem/EmitMlir.h"
#include "Problem/Generators.h"
#include "Problem/Parser.h"
#include "Problem/Text.h"
#include "Run/Invocation.h"
#include "Run/Report.h"
#include "Run/Workers.h"
#include "gpuprim/Support/File.h"
#include "gpuprim/Support/TextFile.h"

#include <algorithm>
#include <iostream>
#include <numeric>
#include <unordered_map>

namespace gpuprim::bench {
namespace {

using Problems = std::vector<Problem>;

/// A double, since an invalid problem's count may overflow.
double countElements(const Problem &problem) {
  double most = 0;
  for (const Dims &shape : problem.shapes)
    most = std::max(most, std::accumulate(shape.begin(), shape.end(), 1.0,
                                          std::multiplies<double>()));
  return most;
}

/// Keeps the problems' order.
Problems takeSample(Problems problems, size_t count, uint64_t seed) {
  Random random(seed);
  Problems sample;
  for (size_t index = 0; index < problems.size(); ++index)
    if (random.index(problems.size() - index) < count - sample.size())
      sample.push_back(std::move(problems[index]));
  return sample;
}

Result<Log> readLog(const Options &options) {
  if (options.logPath.empty())
    return Log();
  std::string name = getInputName(options.logPath);
  Result<std::string> bytes = readInput(options.logPath, file_limit::log);
  GPUPRIM_TRY(bytes);
  Result<std::string_view> text = asText(*bytes, name);
  GPUPRIM_TRY(text);
  Log log = parseLog(*text);
  bool isUseful = std::ranges::any_of(
      log.entries, [](const LogEntry &entry) { return bool(entry.problem); });
  // Otherwise the ranking holds the remarks.
  if (!isUseful || options.listsProblems || options.emitsMlir)
    for (const LogEntry &entry : log.entries)
      for (const std::string &remark : entry.getRemarks())
        std::cerr << name << ':' << entry.line << ": " << remark << '\n';
  if (!isUseful)
    return makeError("'", name, "' holds no reorder, binary, sum or ",
                     "shuffle to replay. It should be the output of a program ",
                     "that ran with ONEDNN_VERBOSE=1");
  return log;
}

Result<Problems> selectProblems(const Options &options, const Log &log) {
  Result<Problems> problems = parseArguments(options.problemArguments);
  GPUPRIM_TRY(problems);
  for (const LogEntry &entry : log.entries)
    if (entry.problem)
      problems->push_back(*entry.problem);
  for (const std::string &request : options.draws) {
    Result<Problems> drawn = drawProblems(request, options.seed);
    if (!drawn)
      return makeError("--random: ", drawn.error().message);
    std::ranges::move(*drawn, std::back_inserter(*problems));
  }
  if (problems->empty())
    return makeError(
        "neither the arguments nor a batch file holds a problem; see --help");
  if (options.maxElements)
    std::erase_if(*problems, [&](const Problem &problem) {
      return countElements(problem) > static_cast<double>(*options.maxElements);
    });
  if (problems->empty())
    return makeError("--max-elements leaves no problem");
  if (options.sample)
    return takeSample(std::move(*problems), *options.sample, options.seed);
  return problems;
}

void printList(const Problems &problems) {
  for (const Problem &problem : problems) {
    std::cout << "--" << problem.getDriverName() << " --reset " << problem.text;
    if (!problem.name.empty())
      std::cout << "_n\"" << problem.name << '"';
    std::cout << '\n';
  }
}

void printMlir(const Problems &problems) {
  for (size_t index = 0; index < problems.size(); ++index) {
    std::cout << (index == 0 ? "" : "\n") << "// " << problems[index].getRepro()
              << '\n';
    if (Result<Case> testCase = Case::create(problems[index]))
      std::cout << emitFunction(*testCase, concat("problem", index));
    else
      std::cout << "// skipped: " << testCase.error().message << '\n';
  }
}

/// The distinct valid problems, in batches that share their source.
class Schedule {
public:
  struct Task {
    Case testCase;
    /// Those that differ only in how they are written.
    std::vector<const Problem *> problems;
  };

  void add(const Problem &problem, Case testCase) {
    auto [batch, isNewBatch] =
        batchBySource.emplace(getSource(testCase), batches.size());
    if (isNewBatch)
      batches.emplace_back();
    std::string key =
        concat(batch->second, " ", static_cast<int>(problem.crossEngine));
    for (const runtime::Shape &shape : getShapes({&testCase, 1}))
      key += concat(" ", join(shape.dims, "x"), ":", join(shape.strides, "x"),
                    ":", shape.offset.value_or(0));
    auto [task, isNewTask] = taskByKey.emplace(key, tasks.size());
    if (isNewTask) {
      batches[batch->second].push_back(tasks.size());
      tasks.push_back({std::move(testCase)});
    }
    tasks[task->second].problems.push_back(&problem);
  }

  std::vector<Task> tasks;
  std::vector<std::vector<size_t>> batches;

private:
  std::unordered_map<std::string, size_t> batchBySource;
  std::unordered_map<std::string, size_t> taskByKey;
};

Status runProblems(const Problems &problems, const Log &log,
                   const Options &options, BundleCompiler *compiler) {
  Report report(options, problems.size(), log);
  Schedule schedule;
  for (const Problem &problem : problems) {
    if (Result<Case> testCase = Case::create(problem))
      schedule.add(problem, std::move(*testCase));
    else
      report.add(problem, {Verdict::Skipped, testCase.error().message});
  }

  auto makeRunner = [&]() -> TaskRunner {
    return [&, session =
                   std::make_shared<Session>(options, compiler)](size_t task) {
      return session->run(schedule.tasks[task].testCase);
    };
  };
  auto record = [&](size_t number, Outcome outcome) {
    const Schedule::Task &task = schedule.tasks[number];
    for (const Problem *problem : task.problems) {
      report.add(*problem, outcome, task.testCase.getUsefulBytes());
      outcome.timings.compile = 0;
    }
  };
  GPUPRIM_TRY(runInWorkers(schedule.batches, options.jobs, makeRunner, record));
  return report.finish();
}

Status runCommand(int argc, char **argv, BundleCompiler *compiler) {
  Result<std::optional<Options>> parsed =
      parseOptions(argc, argv, compiler != nullptr);
  GPUPRIM_TRY(parsed);
  if (!*parsed)
    return {};
  const Options &options = **parsed;
  if (compiler != nullptr && !options.target.empty())
    GPUPRIM_TRY(compiler->hasF64(options.target));
  Result<Log> log = readLog(options);
  GPUPRIM_TRY(log);
  Result<Problems> problems = selectProblems(options, *log);
  GPUPRIM_TRY(problems);
  if (options.listsProblems)
    printList(*problems);
  else if (options.emitsMlir)
    printMlir(*problems);
  else
    return runProblems(*problems, *log, options, compiler);
  return {};
}

} // namespace

int runTool(int argc, char **argv, BundleCompiler *compiler) {
  return runMain(compiler != nullptr ? "gpuprim-bench" : "gpuprim-replay",
                 [&] { return runCommand(argc, argv, compiler); });
}

} // namespace gpuprim::bench
