// Matches a call's buffers with what its function needs, and refuses misfits.
#pragma once

#include "Driver.h"
#include "Evaluation.h"
#include "gpuprim/Runtime/Executable.h"

namespace gpuprim::runtime {

/// One of the caller's buffers, cut to the bytes that the function uses.
struct BoundBuffer {
  bundle::BufferKind kind;
  size_t index = 0;
  Buffer buffer;
  int64_t alignment = 1;
  bool isWritten = false;
  /// Whether some of its old bytes are read, or have to be kept.
  bool hasOldValues = false;
  bool isPlainMemory = false;

  std::string getName() const;
  bool isAligned() const {
    return reinterpret_cast<uintptr_t>(buffer.data) % alignment == 0;
  }
};

/// The arguments, then the results, then the workspace. The buffer of a tied
/// result is empty, as its argument's stands for it.
struct Binding {
  std::vector<BoundBuffer> buffers;
  size_t argumentCount = 0;

  /// `use` does not name a constant.
  const BoundBuffer &find(const bundle::BufferUse &use) const;
};

Result<Binding> bindBuffers(const bundle::FunctionT &function,
                            const Evaluation &evaluation, const Call &call,
                            Driver &driver);

} // namespace gpuprim::runtime
