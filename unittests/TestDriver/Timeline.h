// Decides when commands run: only when the host waits, only those that the wait
// needs, and last first wherever nothing orders them.
#pragma once

#include "State.h"

#include <deque>

namespace gpuprim::test_driver {

struct Queue;

struct Event : Object {
  static constexpr std::string_view kindName = "event";

  bool isSignalled = false;
  bool reachesHost = true;
  /// The queue of each unfinished command that will signal it.
  std::vector<Queue *> signallers;
};

struct Command {
  /// Whether all earlier commands end before it begins.
  bool isBarrier = false;
  /// Empty for a command that only waits or signals.
  std::function<void()> work;
  /// Whether it ends before the next command begins.
  bool isInstant = true;
  std::vector<std::shared_ptr<Event>> waits;
  std::shared_ptr<Event> signal;
  /// All that must exist until it ends, its events included.
  std::vector<std::shared_ptr<Object>> objects;
};

/// The commands of a queue or an immediate list. They begin in order.
struct Queue : Object {
  static constexpr std::string_view kindName = "queue";

  void release() override;
  void submit(Command command);
  /// These return false if they need an event that nothing will signal.
  bool drain();
  bool runUntilSignal(const Event &event);

  ze_device_handle_t device = nullptr;
  uint32_t ordinal = 0;
  bool isSynchronous = false;

private:
  bool beginNext();
  void finish(const Command &command);
  void finishBegun();

  std::deque<Command> waiting;
  std::vector<Command> begun;
  bool isAwaitingEvent = false;
};

/// Runs what it takes to signal `event`. Returns false if nothing does.
bool reach(const Event &event);

/// Makes the host wait until `advance` returns true. With a timeout, every
/// other wait ends with NOT_READY instead.
void waitOnHost(uint64_t timeout, const std::function<bool()> &advance);

} // namespace gpuprim::test_driver
