// Takes cases from MLIR to a verdict, on one device.
#pragma once

#include "Reference/Inputs.h"
#include "Run/Options.h"
#include "Run/Outcome.h"
#include "gpuprim/Runtime/Executable.h"

namespace gpuprim::bench {

/// The compiler, kept behind an interface so that gpuprim-replay needs no LLVM.
class BundleCompiler {
public:
  virtual ~BundleCompiler() = default;

  /// Fails if there is no such target.
  virtual Result<bool> hasF64(const std::string &target) const = 0;

  /// With `asSpirv`, also a target whose own format is PTX gives SPIR-V.
  virtual Result<std::string> compile(const std::string &mlir,
                                      const std::string &target, bool asSpirv,
                                      int candidate) = 0;
};

/// The text that is compiled for a case, and that names its saved bundle.
std::string getSource(const Case &testCase);

class Session {
public:
  /// `compiler` may be null if the options name a folder of bundles.
  Session(const Options &options, BundleCompiler *compiler);

  /// Cases with the same source that follow one another compile once.
  Outcome run(const Case &testCase);

private:
  /// One of the planner's plans for the current source.
  struct Candidate {
    int number;
    runtime::Bundle bundle;
    std::optional<runtime::Executable> executable;
  };

  Status open();
  Result<std::string> getBundle(const std::string &mlir, int candidate,
                                Timings &timings);
  Status prepare(const std::string &mlir, Timings &timings);
  Status checkLaunches(const Case &testCase, const Candidate &candidate) const;
  Status execute(const Case &testCase, const Inputs &inputs,
                 const Candidate &candidate, Timings &timings) const;
  Status runCandidates(const Case &testCase, Timings &timings) const;

  const Options &options;
  BundleCompiler *compiler;
  int threads;
  /// There is no device when bundles are only saved.
  std::optional<runtime::Device> device;
  /// Empty until the session is open.
  std::string target;
  bool hasF64 = true;

  std::string source;
  Status prepared;
  std::vector<Candidate> candidates;
};

} // namespace gpuprim::bench
