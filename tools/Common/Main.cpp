// Turns each way in which a command can fail into a message and exit status 1.

#include "Common/Main.h"

#include "gpuprim/Support/File.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace gpuprim {

static const char *toolName = "gpuprim";

static Status runToItsEnd(const std::function<Status()> &body) try {
  GPUPRIM_TRY(body());
  return flushStandardOutput();
} catch (const std::bad_alloc &) {
  exitOutOfMemory();
} catch (const std::exception &error) {
  return Error{error.what()};
}

int runMain(const char *name, const std::function<Status()> &body) {
  toolName = name;
  // A write past `ulimit -f` then fails, and its temporary file is removed.
  std::signal(SIGXFSZ, SIG_IGN);
  Status status = runToItsEnd(body);
  if (status)
    return 0;
  const std::string &message = status.error().message;
  // Editors find a diagnostic by the location that starts its line.
  if (message.find(": error: ") != std::string::npos)
    std::fprintf(stderr, "%s\n", message.c_str());
  else if (!message.empty())
    std::fprintf(stderr, "%s: %s\n", name, message.c_str());
  return 1;
}

void exitOutOfMemory(void *, const char *, bool) {
  std::fprintf(stderr, "%s: out of memory\n", toolName);
  std::_Exit(1);
}

Status flushStandardOutput() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    return makeError("cannot write to standard output");
  return {};
}

Result<std::string> readInput(const std::string &path, int64_t maxBytes) {
  return path == "-" ? readStream(stdin, getInputName(path), maxBytes)
                     : readFile(path, maxBytes);
}

} // namespace gpuprim
