// The whole of gpuprim-bench and gpuprim-replay, but for the compiler.
#pragma once

#include "Run/Session.h"

namespace gpuprim::bench {

/// Returns the exit status. `compiler` is null for gpuprim-replay.
int runTool(int argc, char **argv, BundleCompiler *compiler);

} // namespace gpuprim::bench
