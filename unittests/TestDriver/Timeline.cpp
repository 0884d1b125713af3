// Moves commands from waiting to begun to finished, as late as is allowed.

#include "Timeline.h"

#include <algorithm>

namespace gpuprim::test_driver {

/// Like a ring buffer, a queue that is this full makes progress by itself.
static constexpr size_t queueCapacity = 4096;

void Queue::release() {
  waiting.clear();
  begun.clear();
}

void Queue::submit(Command command) {
  for (const std::shared_ptr<Object> &object : command.objects)
    if (object->isDestroyed)
      violate("a command needs a destroyed " + std::string(object->kind));
  for (const std::shared_ptr<Object> &object : command.objects)
    ++object->uses;
  ++uses;
  if (command.signal)
    command.signal->signallers.push_back(this);
  waiting.push_back(std::move(command));
  if (isSynchronous)
    waitOnHost(UINT64_MAX, [&] { return drain(); });
  else if (waiting.size() == queueCapacity)
    drain();
}

void Queue::finish(const Command &command) {
  if (command.work)
    command.work();
  if (command.signal) {
    auto &signallers = command.signal->signallers;
    signallers.erase(std::ranges::find(signallers, this));
    command.signal->isSignalled = true;
  }
  for (const std::shared_ptr<Object> &object : command.objects)
    --object->uses;
  --uses;
}

void Queue::finishBegun() {
  for (; !begun.empty(); begun.pop_back())
    finish(begun.back());
}

bool Queue::beginNext() {
  if (isAwaitingEvent || waiting.empty())
    return false;
  isAwaitingEvent = true;
  bool isReady = std::ranges::all_of(
      waiting.front().waits, [](const auto &event) { return reach(*event); });
  isAwaitingEvent = false;
  if (!isReady)
    return false;

  Command command = std::move(waiting.front());
  waiting.pop_front();
  if (command.isBarrier)
    finishBegun();
  if (command.isInstant)
    finish(command);
  else
    begun.push_back(std::move(command));
  return true;
}

bool Queue::drain() {
  while (!waiting.empty())
    if (!beginNext())
      return false;
  finishBegun();
  return true;
}

bool Queue::runUntilSignal(const Event &event) {
  while (!event.isSignalled) {
    auto signaller = std::ranges::find_if(begun, [&](const Command &command) {
      return command.signal.get() == &event;
    });
    if (signaller != begun.end()) {
      finish(*signaller);
      begun.erase(signaller);
    } else if (!beginNext()) {
      return false;
    }
  }
  return true;
}

bool reach(const Event &event) {
  return event.isSignalled || (!event.signallers.empty() &&
                               event.signallers.front()->runUntilSignal(event));
}

void waitOnHost(uint64_t timeout, const std::function<bool()> &advance) {
  if (timeout != UINT64_MAX) {
    thread_local bool timesOut = false;
    timesOut = !timesOut;
    if (timesOut || !advance())
      throw Failure{ZE_RESULT_NOT_READY};
    return;
  }
  while (!advance())
    violateIf(!waitForAnotherCall(), "the wait would never end");
}

} // namespace gpuprim::test_driver
