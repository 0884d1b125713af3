// Checks and times saved bundles, on a machine without LLVM.

#include "Run/Tool.h"

int main(int argc, char **argv) {
  return gpuprim::bench::runTool(argc, argv, nullptr);
}
