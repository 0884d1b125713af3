// Checks the number, size, place, alignment and overlap of a call's buffers.

#include "Binding.h"

#include <algorithm>

namespace gpuprim::runtime {
namespace {

using bundle::BufferKind;

Status attach(BoundBuffer &bound, gpuprim_buffer given, size_t needed,
              Staging staging) {
  bound.data = needed == 0 ? nullptr : given.data;
  bound.bytes = needed;
  bound.needsStaging = needed != 0 && !given.data &&
                       staging == Staging::Allowed &&
                       bound.kind == BufferKind::Workspace;
  size_t found =
      given.data ? std::min(given.bytes, UINTPTR_MAX - bound.getBegin()) : 0;
  if (found < needed && !bound.needsStaging)
    return makeError(bound.getName(), " needs ", needed,
                     " bytes, but its buffer has ", found);
  return {};
}

Error refuseAlignment(const BoundBuffer &bound) {
  return makeError(bound.getName(), " must be aligned to ", bound.alignment,
                   " bytes, but is aligned to ",
                   bound.getBegin() & -bound.getBegin());
}

Status checkPlainMemory(BoundBuffer &bound, const DeviceInfo &device,
                        Staging staging) {
  bound.needsStaging = !device.reachesPlainMemory || !bound.isAligned();
  if (!bound.needsStaging || staging == Staging::Allowed)
    return {};
  if (device.reachesPlainMemory)
    return refuseAlignment(bound);
  return makeError(bound.getName(),
                   " is plain host memory or belongs to another context, so ",
                   device.name, " cannot reach it");
}

} // namespace

std::string BoundBuffer::getName() const {
  if (kind == BufferKind::Workspace)
    return "the workspace";
  return (kind == BufferKind::Argument ? "argument " : "result ") +
         std::to_string(index);
}

Binding::Binding(const bundle::FunctionT &function, const DeviceState &device)
    : function(function), device(device) {
  for (size_t i = 0; i < function.arguments.size(); ++i) {
    const bundle::TensorT &tensor = *function.arguments[i];
    bool isTied = tensor.tiedResult != -1;
    buffers.push_back({.kind = BufferKind::Argument,
                       .index = i,
                       .alignment = tensor.alignment,
                       .isWritten = isTied,
                       .hasOldValues = true});
    if (isTied)
      tiedArguments.push_back(i);
  }
  for (size_t i = 0; i < function.results.size(); ++i) {
    const bundle::TensorT &tensor = *function.results[i];
    buffers.push_back({.kind = BufferKind::Result,
                       .index = i,
                       .alignment = tensor.alignment,
                       .isWritten = true,
                       .hasOldValues = tensor.hasGaps});
  }
  buffers.push_back({.kind = BufferKind::Workspace,
                     .alignment = GPUPRIM_WORKSPACE_ALIGNMENT,
                     .isWritten = true});
  for (BoundBuffer &bound : buffers)
    sorted.push_back(&bound);
}

Status Binding::checkLists(const gpuprim_call &call) const {
  if (call.argument_count != function.arguments.size())
    return makeError("expected ", function.arguments.size(),
                     " arguments, found ", call.argument_count);
  if (call.result_count != function.results.size())
    return makeError("expected ", function.results.size(), " results, found ",
                     call.result_count);
  if ((call.argument_count != 0 && !call.arguments) ||
      (call.result_count != 0 && !call.results))
    return makeError("the call's list of arguments or of results is null");
  for (size_t argument : tiedArguments) {
    int32_t result = function.arguments[argument]->tiedResult;
    void *given = call.results[result].data;
    if (given && given != call.arguments[argument].data)
      return makeError("result ", result,
                       " is written in the buffer of argument ", argument,
                       ", but was given another");
  }
  return {};
}

Status Binding::checkMemory(Staging staging) {
  // Neighbours often share an allocation, and then one question will do.
  MemoryRange last;
  for (BoundBuffer *bound : sorted) {
    if (!bound->data)
      continue;
    if (!last.holds(bound->data, bound->bytes)) {
      Result<std::optional<MemoryRange>> range =
          device.driver->locate(bound->data);
      if (!range)
        return range.error().prefixed(bound->getName(), ": ");
      if (!*range) {
        GPUPRIM_TRY(checkPlainMemory(*bound, device.info, staging));
        continue;
      }
      last = **range;
      if (!last.holds(bound->data, bound->bytes))
        return makeError(bound->getName(), " needs ", bound->bytes,
                         " bytes, which reach past the end of its allocation");
    }
    if (!bound->isAligned())
      return refuseAlignment(*bound);
  }
  return {};
}

Status Binding::checkOverlap() const {
  // A written buffer overlaps none before it, so if it overlaps one after it,
  // it is the one that reaches furthest by then.
  const BoundBuffer *furthest = nullptr;
  for (const BoundBuffer *bound : sorted) {
    if (!bound->data)
      continue;
    if (furthest && bound->getBegin() < furthest->getEnd() &&
        (bound->isWritten || furthest->isWritten)) {
      if (!bound->isWritten)
        std::swap(bound, furthest);
      return makeError(bound->getName(), " is written, so it must not overlap ",
                       furthest->getName());
    }
    if (!furthest || bound->getEnd() > furthest->getEnd())
      furthest = bound;
  }
  return {};
}

Status Binding::bind(const gpuprim_call &call, const Schedule &schedule,
                     Staging staging) {
  for (size_t slot = 0; slot < buffers.size(); ++slot) {
    BoundBuffer &bound = buffers[slot];
    gpuprim_buffer given =
        bound.kind == BufferKind::Argument ? call.arguments[bound.index]
        : bound.kind == BufferKind::Result ? call.results[bound.index]
                                           : call.workspace;
    GPUPRIM_TRY(attach(bound, given, schedule.getBytes(slot), staging));
  }
  if (!std::ranges::is_sorted(sorted, {}, &BoundBuffer::getBegin))
    std::ranges::sort(sorted, {}, &BoundBuffer::getBegin);
  GPUPRIM_TRY(checkMemory(staging));
  return checkOverlap();
}

} // namespace gpuprim::runtime
