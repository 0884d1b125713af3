// Checks the number, size, place, alignment and overlap of a call's buffers.

#include "Binding.h"

#include <algorithm>

namespace gpuprim::runtime {
namespace {

using bundle::BufferKind;

size_t getUsableBytes(gpuprim_buffer buffer) {
  uintptr_t room = UINTPTR_MAX - reinterpret_cast<uintptr_t>(buffer.data);
  return buffer.data ? std::min(buffer.bytes, room) : 0;
}

[[gnu::cold]] Error refuseSize(const BoundBuffer &bound, gpuprim_buffer given) {
  return makeError(bound.getName(), " needs ", bound.bytes,
                   " bytes, but its buffer has ", getUsableBytes(given));
}

[[gnu::cold]] Error refuseOverlap(const BoundBuffer &later,
                                  const BoundBuffer &earlier) {
  const BoundBuffer &written = later.isWritten ? later : earlier;
  const BoundBuffer &other = later.isWritten ? earlier : later;
  return makeError(written.getName(), " is written, so it must not overlap ",
                   other.getName());
}

[[gnu::cold]] Error refuseAlignment(const BoundBuffer &bound) {
  return makeError(bound.getName(), " must be aligned to ", bound.alignment,
                   " bytes, but is aligned to ",
                   bound.getBegin() & -bound.getBegin());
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

Status Binding::askDriver(Scrutiny scrutiny) {
  // Neighbours often share an allocation, and then one question will do.
  MemoryRange last;
  for (BoundBuffer *bound : sorted) {
    if (!bound->data || last.holds(bound->data, bound->bytes))
      continue;
    Result<std::optional<MemoryRange>> range =
        device.driver->locate(bound->data);
    if (!range)
      return range.error().prefixed(bound->getName(), ": ");
    if (*range) {
      last = **range;
      if (!last.holds(bound->data, bound->bytes))
        return makeError(bound->getName(), " needs ", bound->bytes,
                         " bytes, which reach past the end of its allocation");
    } else if (scrutiny == Scrutiny::Stage) {
      bound->needsStaging =
          !device.info.reachesPlainMemory || !bound->isAligned();
    } else if (!device.info.reachesPlainMemory) {
      return makeError(
          bound->getName(),
          " is plain host memory or belongs to another context, so ",
          device.info.name, " cannot reach it");
    }
  }
  return {};
}

Status Binding::checkAddresses() const {
  // A written buffer overlaps none before it, so if it overlaps one after it,
  // it is the one that reaches furthest by then.
  const BoundBuffer *furthest = nullptr;
  for (const BoundBuffer *bound : sorted) {
    if (!bound->data)
      continue;
    if (!bound->isAligned() && !bound->needsStaging)
      return refuseAlignment(*bound);
    if (furthest && bound->getBegin() < furthest->getEnd() &&
        (bound->isWritten || furthest->isWritten))
      return refuseOverlap(*bound, *furthest);
    if (!furthest || bound->getEnd() > furthest->getEnd())
      furthest = bound;
  }
  return {};
}

Status Binding::bind(const gpuprim_call &call, const Schedule &schedule,
                     Scrutiny scrutiny) {
  size_t slot = 0;
  for (BoundBuffer &bound : buffers) {
    gpuprim_buffer given =
        bound.kind == BufferKind::Argument ? call.arguments[bound.index]
        : bound.kind == BufferKind::Result ? call.results[bound.index]
                                           : call.workspace;
    bound.bytes = schedule.getBytes(slot++);
    bound.data = bound.bytes == 0 ? nullptr : given.data;
    bound.needsStaging = false;
    if (getUsableBytes(given) >= bound.bytes)
      continue;
    if (given.data || scrutiny != Scrutiny::Stage ||
        bound.kind != BufferKind::Workspace)
      return refuseSize(bound, given);
    bound.needsStaging = true;
  }
  auto getBegin = [](const BoundBuffer *bound) { return bound->getBegin(); };
  if (!std::ranges::is_sorted(sorted, {}, getBegin))
    std::ranges::sort(sorted, {}, getBegin);
  if (scrutiny != Scrutiny::Trust)
    GPUPRIM_TRY(askDriver(scrutiny));
  return checkAddresses();
}

} // namespace gpuprim::runtime
