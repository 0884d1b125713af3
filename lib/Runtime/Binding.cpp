// Checks the number, size, alignment and overlap of a call's buffers.

#include "Binding.h"

#include <algorithm>

namespace gpuprim::runtime {
namespace {

using bundle::BufferKind;

constexpr int64_t workspaceAlignment = 64;

uintptr_t getBegin(const BoundBuffer &bound) {
  return reinterpret_cast<uintptr_t>(bound.buffer.data);
}

uintptr_t getEnd(const BoundBuffer &bound) {
  return getBegin(bound) + bound.buffer.bytes;
}

/// Lists what the function needs of each buffer, with no addresses yet.
Result<Binding> listNeeds(const bundle::FunctionT &function,
                          const Evaluation &evaluation) {
  Binding binding{.argumentCount = function.arguments.size()};
  auto append = [&](BoundBuffer need, uint32_t bytesNode) -> Status {
    Result<int64_t> bytes = evaluation.getSize(bytesNode);
    GPUPRIM_TRY(bytes);
    need.buffer.bytes = *bytes;
    binding.buffers.push_back(need);
    return {};
  };
  for (size_t i = 0; i < function.arguments.size(); ++i) {
    const bundle::TensorT &tensor = *function.arguments[i];
    GPUPRIM_TRY(append({.kind = BufferKind::Argument,
                        .index = i,
                        .alignment = tensor.alignment,
                        .isWritten = tensor.tiedResult != -1,
                        .hasOldValues = true},
                       tensor.bytes));
  }
  for (size_t i = 0; i < function.results.size(); ++i) {
    const bundle::TensorT &tensor = *function.results[i];
    GPUPRIM_TRY(append({.kind = BufferKind::Result,
                        .index = i,
                        .alignment = tensor.alignment,
                        .isWritten = true,
                        .hasOldValues = tensor.hasGaps},
                       tensor.bytes));
  }
  GPUPRIM_TRY(append({.kind = BufferKind::Workspace,
                      .alignment = workspaceAlignment,
                      .isWritten = true},
                     function.workspaceBytes));
  return binding;
}

/// Moves the size of each tied result to its argument.
Status mergeTiedResults(const bundle::FunctionT &function, const Call &call,
                        Binding &binding) {
  for (size_t i = 0; i < function.arguments.size(); ++i) {
    int32_t tied = function.arguments[i]->tiedResult;
    if (tied == -1)
      continue;
    void *given = call.results[tied].data;
    if (given && given != call.arguments[i].data)
      return makeError("result ", tied,
                       " is written in the buffer of argument ", i,
                       ", but was given another");
    int64_t &argumentBytes = binding.buffers[i].buffer.bytes;
    Buffer &result = binding.buffers[binding.argumentCount + tied].buffer;
    argumentBytes = std::max(argumentBytes, std::exchange(result.bytes, 0));
  }
  return {};
}

Status attach(BoundBuffer &bound, Buffer given, Driver &driver) {
  int64_t needed = bound.buffer.bytes;
  if (needed == 0)
    return {};
  if (!given.data || given.bytes < needed)
    return makeError(bound.getName(), " needs ", needed,
                     " bytes, but its buffer has ",
                     given.data ? given.bytes : 0);
  bound.buffer.data = given.data;

  Result<std::optional<MemoryRange>> range = driver.locate(given.data);
  GPUPRIM_TRY(range);
  bound.isPlainMemory = !*range;
  if (bound.isPlainMemory)
    return {};
  if (!(*range)->holds(given.data, needed))
    return makeError(bound.getName(), " needs ", needed,
                     " bytes, which reach past the end of its allocation");
  if (!bound.isAligned())
    return makeError(bound.getName(), " must be aligned to ", bound.alignment,
                     " bytes, but is aligned to ",
                     getBegin(bound) & -getBegin(bound));
  return {};
}

Status checkOverlap(const std::vector<BoundBuffer> &buffers) {
  for (const BoundBuffer &written : buffers) {
    if (!written.isWritten)
      continue;
    for (const BoundBuffer &other : buffers)
      if (&other != &written && getBegin(other) < getEnd(written) &&
          getBegin(written) < getEnd(other))
        return makeError(written.getName(),
                         " is written, so it must not overlap ",
                         other.getName());
  }
  return {};
}

} // namespace

std::string BoundBuffer::getName() const {
  if (kind == BufferKind::Workspace)
    return "the workspace";
  return (kind == BufferKind::Argument ? "argument " : "result ") +
         std::to_string(index);
}

const BoundBuffer &Binding::find(const bundle::BufferUse &use) const {
  if (use.kind() == BufferKind::Workspace)
    return buffers.back();
  size_t first = use.kind() == BufferKind::Result ? argumentCount : 0;
  return buffers[first + use.index()];
}

Result<Binding> bindBuffers(const bundle::FunctionT &function,
                            const Evaluation &evaluation, const Call &call,
                            Driver &driver) {
  if (call.arguments.size() != function.arguments.size())
    return makeError("expected ", function.arguments.size(),
                     " arguments, found ", call.arguments.size());
  if (call.results.size() != function.results.size())
    return makeError("expected ", function.results.size(), " results, found ",
                     call.results.size());
  Result<Binding> binding = listNeeds(function, evaluation);
  GPUPRIM_TRY(binding);
  GPUPRIM_TRY(mergeTiedResults(function, call, *binding));

  auto bound = binding->buffers.begin();
  for (Buffer argument : call.arguments)
    GPUPRIM_TRY(attach(*bound++, argument, driver));
  for (Buffer result : call.results)
    GPUPRIM_TRY(attach(*bound++, result, driver));
  GPUPRIM_TRY(attach(*bound, call.workspace, driver));
  GPUPRIM_TRY(checkOverlap(binding->buffers));
  return binding;
}

} // namespace gpuprim::runtime
