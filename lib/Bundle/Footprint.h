// Checks what FlatBuffers' verifier leaves out, before a buffer is unpacked.
#pragma once

#include "gpuprim/Support/Result.h"

#include <flatbuffers/flatbuffers.h>

#include <span>

namespace gpuprim::bundle {

/// Refuses a verified buffer whose strings and vectors are misaligned, or add
/// up to more than its size. Only shared ones can, and unpacking would copy
/// each as often as it is named.
Status checkFootprint(std::span<const uint8_t> buffer,
                      const flatbuffers::TypeTable &root);

} // namespace gpuprim::bundle
