// What every command does alike: how it takes an input, and how it ends.
#pragma once

#include "gpuprim/Support/Result.h"

#include <functional>
#include <string>

namespace gpuprim {

/// Returns the exit status of the tool `name`, and prints the error of `body`.
/// An error without a message has been printed already.
int runMain(const char *name, const std::function<Status()> &body);

/// For `llvm::install_bad_alloc_error_handler`, without which LLVM aborts. The
/// arguments are ignored.
[[noreturn]] void exitOutOfMemory(void * = nullptr, const char * = nullptr,
                                  bool = false);

/// Fails if any of what was printed is lost, as on a full disk.
Status flushStandardOutput();

/// Reads a whole file, or standard input if `path` is `-`.
Result<std::string> readInput(const std::string &path, int64_t maxBytes);

/// What messages call the input at `path`.
inline std::string getInputName(const std::string &path) {
  return path == "-" ? "<stdin>" : path;
}

} // namespace gpuprim
