// Describes what became of a module: its fusions, launches and plans.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Pass/PassManager.h"

#include <deque>

namespace mlir::gpuprim {

class Explainer {
public:
  /// Watches `passes` compile `module`, which is a fresh clone of `source`.
  Explainer(ModuleOp source, ModuleOp module, PassManager &passes);

  /// Once the passes have succeeded.
  void print(StringRef target, raw_ostream &out);

private:
  struct Fusion {
    std::string description;
    /// Counted from 1 in its function; 0 until it has been printed.
    int number = 0;
  };

  class Watcher;

  void recordFusions();
  void printLaunches(FunctionOpInterface function, raw_ostream &out);

  ModuleOp module;
  /// The location of a fused op, and so of its launches, points to one.
  std::deque<Fusion> fusions;
};

} // namespace mlir::gpuprim
