// Creates queues and lists, and submits the one to the other.

#include "Lists.h"

#include "Devices.h"

#include <span>

namespace gpuprim::test_driver {
namespace {

template <typename T, typename Handle>
T &createOnEngine(Handle *handle, ze_context_handle_t context,
                  ze_device_handle_t device, uint32_t ordinal) {
  getGpu(device);
  violateIf(ordinal > computeOrdinal, "there is no such queue group");
  if (getState().needsRecovery)
    throw Failure{ZE_RESULT_ERROR_DEVICE_LOST};
  T &queue = create<T>(handle, get<Context>(context));
  queue.device = device;
  queue.ordinal = ordinal;
  return queue;
}

template <typename T, typename Handle>
T &createQueue(ze_context_handle_t context, ze_device_handle_t device,
               const ze_command_queue_desc_t *desc, Handle *handle) {
  checkType(*desc, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
  violateIf(desc->index != 0, "the group has only one queue");
  violateIf(desc->flags > ZE_COMMAND_QUEUE_FLAG_EXPLICIT_ONLY,
            "a flag is newer than API 1.4");
  T &queue = createOnEngine<T>(handle, context, device, desc->ordinal);
  queue.isSynchronous = desc->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
  return queue;
}

void createImmediateList(ze_context_handle_t context, ze_device_handle_t device,
                         const ze_command_queue_desc_t *desc,
                         ze_command_list_handle_t *handle) {
  createQueue<CommandList>(context, device, desc, handle).isImmediate = true;
}

void createList(ze_context_handle_t context, ze_device_handle_t device,
                const ze_command_list_desc_t *desc,
                ze_command_list_handle_t *handle) {
  checkType(*desc, ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC);
  createOnEngine<CommandList>(handle, context, device,
                              desc->commandQueueGroupOrdinal);
}

std::shared_ptr<CommandList> getIdleList(ze_command_list_handle_t handle) {
  std::shared_ptr<CommandList> list = get<CommandList>(handle);
  violateIf(list->isImmediate, "the list is immediate");
  violateIf(list->uses > 0, "the list is still running");
  return list;
}

void closeList(ze_command_list_handle_t handle) {
  getIdleList(handle)->isClosed = true;
}

void resetList(ze_command_list_handle_t handle) {
  std::shared_ptr<CommandList> list = getIdleList(handle);
  list->isClosed = false;
  list->recorded.clear();
}

void executeList(Queue &queue, const std::shared_ptr<CommandList> &list) {
  violateIf(!list->isClosed, "the list is not closed");
  violateIf(list->parent != queue.parent || list->device != queue.device ||
                list->ordinal != queue.ordinal,
            "the list is for another context, device or queue group");
  for (Command command : list->recorded) {
    command.objects.push_back(list);
    queue.submit(std::move(command));
  }
}

void executeLists(ze_command_queue_handle_t handle, uint32_t count,
                  ze_command_list_handle_t *lists,
                  ze_fence_handle_t fenceHandle) {
  std::shared_ptr<Queue> queue = get<Queue>(handle);
  getState().clock |= (uint64_t{1} << timestampBits) - 1;
  for (ze_command_list_handle_t list : std::span(lists, count))
    executeList(*queue, getIdleList(list));
  if (!fenceHandle)
    return;
  std::shared_ptr<Event> fence = get<Event>(fenceHandle);
  violateIf(fence->parent != queue, "the fence is of another queue");
  queue->submit({.isBarrier = true, .signal = fence, .objects = {fence}});
}

void waitForQueue(ze_command_queue_handle_t handle, uint64_t timeout) {
  if (get<Queue>(handle)->uses > 0)
    waitOnHost(timeout, [&] { return get<Queue>(handle)->drain(); });
}

} // namespace

void CommandList::append(Command command) {
  violateIf(isClosed, "the list is closed");
  for (const std::shared_ptr<Object> &object : command.objects)
    if (&object->getContext() != parent.get())
      violate("the " + std::string(object->kind) + " is of another context");
  if (isImmediate)
    submit(std::move(command));
  else
    recorded.push_back(std::move(command));
}

GPUPRIM_TABLE(CommandQueue, ze_command_queue_dditable_t) {
  GPUPRIM_OFFER(CommandQueue, Create, createQueue<Queue>);
  GPUPRIM_OFFER(CommandQueue, Destroy, destroy<Queue>);
  GPUPRIM_OFFER(CommandQueue, ExecuteCommandLists, executeLists);
  GPUPRIM_OFFER(CommandQueue, Synchronize, waitForQueue);
}

GPUPRIM_TABLE(CommandList, ze_command_list_dditable_t) {
  GPUPRIM_OFFER(CommandList, Close, closeList);
  GPUPRIM_OFFER(CommandList, Create, createList);
  GPUPRIM_OFFER(CommandList, CreateImmediate, createImmediateList);
  GPUPRIM_OFFER(CommandList, Destroy, destroy<CommandList>);
  GPUPRIM_OFFER(CommandList, Reset, resetList);
  offerAppends(table);
}

} // namespace gpuprim::test_driver
