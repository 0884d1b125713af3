// Describes a compiled module's launches and plans in words.
#include "Explain.h"

#include "gpuprim/Dialect/IR/HostOps.h"
#include "gpuprim/Dialect/IR/Signature.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::gpuprim;

static void explainMemory(FunctionOpInterface function, raw_ostream &out) {
  auto print = [&](StringRef name, std::optional<int64_t> bytes) {
    out << "  " << name << ": ";
    if (bytes)
      out << *bytes << " bytes\n";
    else
      out << "depends on run-time sizes\n";
  };
  for (auto require : function.front().getOps<RequireOp>()) {
    std::optional<int64_t> workspace = 0;
    for (auto [buffer, bytes] : llvm::enumerate(require.getBytes()))
      if (function.getArgAttr(buffer, workspaceAttrName))
        workspace = getConstantIntValue(bytes);
    print("workspace", workspace);
    print("moved", require.getBytesMoved());
  }
}

static void explainLaunch(LaunchOp launch, raw_ostream &out) {
  out << "  " << (launch.getGuard() ? "variant " : "launch ")
      << launch.getKernel().getLeafReference().getValue();
  if (std::optional<int64_t> groups = getConstantIntValue(launch.getGroups()))
    out << ", work-groups: " << *groups;
  out << "\n";
  if (auto plan = launch->getAttrOfType<StringAttr>("gpuprim.plan"))
    for (StringRef line : llvm::split(plan.getValue().rtrim(), '\n'))
      out << "    " << line << "\n";
}

void mlir::gpuprim::explain(ModuleOp module, StringRef target,
                            raw_ostream &out) {
  for (auto function : module.getOps<FunctionOpInterface>()) {
    auto launches = llvm::to_vector(function.front().getOps<LaunchOp>());
    int64_t guarded = llvm::count_if(
        launches, [](LaunchOp launch) { return launch.getGuard() != nullptr; });
    out << "function " << FlatSymbolRefAttr::get(function.getNameAttr())
        << " for " << target
        << "\n  launches: " << std::ssize(launches) - guarded;
    if (guarded > 0)
      out << ", and " << guarded
          << " variants that run-time sizes choose among";
    out << "\n";
    explainMemory(function, out);
    for (LaunchOp launch : launches)
      explainLaunch(launch, out);
  }
}
