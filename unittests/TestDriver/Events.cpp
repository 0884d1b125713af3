// Events as the host sees them. A fence is an event that belongs to a queue.

#include "Timeline.h"

namespace gpuprim::test_driver {
namespace {

struct EventPool : Object {
  static constexpr std::string_view kindName = "event pool";

  uint32_t count = 0;
  bool isHostVisible = false;
};

void createPool(ze_context_handle_t context, const ze_event_pool_desc_t *desc,
                uint32_t, ze_device_handle_t *,
                ze_event_pool_handle_t *handle) {
  checkType(*desc, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
  auto &pool = create<EventPool>(handle, get<Context>(context));
  pool.count = desc->count;
  pool.isHostVisible = desc->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE;
}

void createEvent(ze_event_pool_handle_t poolHandle, const ze_event_desc_t *desc,
                 ze_event_handle_t *handle) {
  std::shared_ptr<EventPool> pool = get<EventPool>(poolHandle);
  checkType(*desc, ZE_STRUCTURE_TYPE_EVENT_DESC);
  violateIf(desc->index >= pool->count, "the index is outside the pool");
  create<Event>(handle, pool).reachesHost =
      pool->isHostVisible && (desc->signal & ZE_EVENT_SCOPE_FLAG_HOST);
}

void createFence(ze_command_queue_handle_t queue, const ze_fence_desc_t *desc,
                 ze_fence_handle_t *handle) {
  checkType(*desc, ZE_STRUCTURE_TYPE_FENCE_DESC);
  create<Event>(handle, get<Queue>(queue)).isSignalled =
      desc->flags & ZE_FENCE_FLAG_SIGNALED;
}

void waitForEvent(const void *handle, uint64_t timeout) {
  std::shared_ptr<Event> event = get<Event>(handle);
  violateIf(!event->reachesHost,
            "the host cannot see the event or its effects");
  if (!event->isSignalled)
    waitOnHost(timeout, [&] { return reach(*get<Event>(handle)); });
}

void queryEvent(const void *handle) { waitForEvent(handle, 0); }

void signalEvent(const void *handle) { get<Event>(handle)->isSignalled = true; }

void resetEvent(const void *handle) {
  std::shared_ptr<Event> event = get<Event>(handle);
  violateIf(event->uses > 0, "the event is still in use");
  event->isSignalled = false;
}

} // namespace

GPUPRIM_TABLE(EventPool, ze_event_pool_dditable_t) {
  GPUPRIM_OFFER(EventPool, Create, createPool);
  GPUPRIM_OFFER(EventPool, Destroy, destroy<EventPool>);
}

GPUPRIM_TABLE(Event, ze_event_dditable_t) {
  GPUPRIM_OFFER(Event, Create, createEvent);
  GPUPRIM_OFFER(Event, Destroy, destroy<Event>);
  GPUPRIM_OFFER(Event, HostReset, resetEvent);
  GPUPRIM_OFFER(Event, HostSignal, signalEvent);
  GPUPRIM_OFFER(Event, HostSynchronize, waitForEvent);
  GPUPRIM_OFFER(Event, QueryStatus, queryEvent);
}

GPUPRIM_TABLE(Fence, ze_fence_dditable_t) {
  GPUPRIM_OFFER(Fence, Create, createFence);
  GPUPRIM_OFFER(Fence, Destroy, destroy<Event>);
  GPUPRIM_OFFER(Fence, HostSynchronize, waitForEvent);
  GPUPRIM_OFFER(Fence, QueryStatus, queryEvent);
  GPUPRIM_OFFER(Fence, Reset, resetEvent);
}

} // namespace gpuprim::test_driver
