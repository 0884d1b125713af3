// The parent sends a task's number down a socket, and the child sends back its
// outcome. A child that dies closes the socket, and is replaced.

#include "Run/Workers.h"

#include "Problem/Text.h"

#include <array>
#include <cstdio>
#include <cstring>
#include <list>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gpuprim::bench {
namespace {

struct ReplyHeader {
  Timings timings;
  size_t reasonSize;
  size_t verdict;
};

bool sendAll(int socket, const void *data, size_t size) {
  return std::cmp_equal(send(socket, data, size, MSG_NOSIGNAL), size);
}

bool receiveAll(int socket, void *data, size_t size) {
  return size == 0 ||
         std::cmp_equal(
             TEMP_FAILURE_RETRY(recv(socket, data, size, MSG_WAITALL)), size);
}

/// An exception would carry the child on into its parent's code.
Outcome runCatching(const TaskRunner &runTask, size_t task) try {
  return runTask(task);
} catch (const std::bad_alloc &) {
  return {Verdict::Failed, "out of memory"};
} catch (const std::exception &error) {
  return {Verdict::Failed, error.what()};
}

void serve(int socket, const TaskRunner &runTask) {
  for (size_t task = 0; receiveAll(socket, &task, sizeof task);) {
    Outcome outcome = runCatching(runTask, task);
    ReplyHeader header{outcome.timings, outcome.reason.size(),
                       static_cast<size_t>(outcome.verdict)};
    if (!sendAll(socket, &header, sizeof header) ||
        !sendAll(socket, outcome.reason.data(), outcome.reason.size()))
      return;
  }
}

Error getSystemError(std::string_view action) {
  return makeError("cannot ", action, ": ",
                   std::generic_category().message(errno));
}

class Worker {
public:
  Worker() = default;
  Worker(const Worker &) = delete;
  Worker &operator=(const Worker &) = delete;
  ~Worker() { stop(); }

  /// The first of these is the task in progress.
  std::span<const size_t> tasks;

  int getSocket() const { return socket; }

  Status sendTask(const std::list<Worker> &all,
                  const std::function<TaskRunner()> &makeRunner) {
    if (socket < 0)
      GPUPRIM_TRY(start(all, makeRunner));
    // If the child is gone, receive() says how it ended.
    sendAll(socket, tasks.data(), sizeof(size_t));
    return {};
  }

  Outcome receive() {
    ReplyHeader header{};
    if (receiveAll(socket, &header, sizeof header)) {
      Outcome outcome{static_cast<Verdict>(header.verdict),
                      std::string(header.reasonSize, ' '), header.timings};
      if (receiveAll(socket, outcome.reason.data(), header.reasonSize)) {
        // A bad kernel may have left the device or the heap unusable.
        if (outcome.verdict == Verdict::Failed && tasks.size() == 1)
          stop();
        return outcome;
      }
    }
    int status = stop();
    return {Verdict::Failed,
            WIFSIGNALED(status)
                ? concat("crashed: ", strsignal(WTERMSIG(status)))
                : concat("crashed: exit status ", WEXITSTATUS(status))};
  }

private:
  Status start(const std::list<Worker> &all,
               const std::function<TaskRunner()> &makeRunner) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      return getSystemError("connect to a worker");
    std::fflush(nullptr);
    process = fork();
    socket = ends[0];
    if (process == 0) {
      // A sibling sees the end of its input only if no copy stays open.
      for (const Worker &worker : all)
        close(worker.socket);
      serve(ends[1], makeRunner());
      std::_Exit(0);
    }
    Status status = process < 0 ? getSystemError("start a worker") : Status();
    close(ends[1]);
    return status;
  }

  /// Returns the child's wait status.
  int stop() {
    int status = 0;
    if (socket >= 0)
      close(std::exchange(socket, -1));
    if (process > 0)
      waitpid(std::exchange(process, -1), &status, 0);
    return status;
  }

  pid_t process = -1;
  int socket = -1;
};

/// Waits for a worker to answer. Returns null if none has a task.
Result<Worker *> waitForAny(std::list<Worker> &workers) {
  std::vector<Worker *> busy;
  std::vector<pollfd> sockets;
  for (Worker &worker : workers)
    if (!worker.tasks.empty()) {
      busy.push_back(&worker);
      sockets.push_back({worker.getSocket(), POLLIN});
    }
  if (!busy.empty() &&
      TEMP_FAILURE_RETRY(poll(sockets.data(), sockets.size(), -1)) < 0)
    return getSystemError("wait for a worker");
  for (size_t index = 0; index < busy.size(); ++index)
    if (sockets[index].revents != 0)
      return busy[index];
  return nullptr;
}

} // namespace

Status
runInWorkers(const std::vector<std::vector<size_t>> &batches, int jobs,
             const std::function<TaskRunner()> &makeRunner,
             const std::function<void(size_t, const Outcome &)> &report) {
  std::list<Worker> workers(jobs);
  auto nextBatch = batches.begin();
  auto feed = [&](Worker &worker) {
    if (worker.tasks.empty() && nextBatch != batches.end())
      worker.tasks = *nextBatch++;
    return worker.tasks.empty() ? Status()
                                : worker.sendTask(workers, makeRunner);
  };
  for (Worker &worker : workers)
    GPUPRIM_TRY(feed(worker));

  while (true) {
    Result<Worker *> ready = waitForAny(workers);
    GPUPRIM_TRY(ready);
    if (*ready == nullptr)
      return {};
    Worker &worker = **ready;
    Outcome outcome = worker.receive();
    if (outcome.verdict == Verdict::Aborted)
      return Error{outcome.reason};
    report(worker.tasks.front(), outcome);
    worker.tasks = worker.tasks.subspan(1);
    GPUPRIM_TRY(feed(worker));
  }
}

} // namespace gpuprim::bench
