// A memory descriptor as oneDNN's log prints it.
#pragma once

#include "gpuprim/Support/Result.h"

#include <string_view>
#include <vector>

namespace gpuprim::bench {

struct LogDescriptor {
  std::string_view type;
  std::string_view tag;
  /// Empty if the tensor is dense, and always before oneDNN printed strides.
  std::string_view strides;
  /// The log says that there is one, and not how large it is.
  bool hasOffset = false;
  /// In the syntax of --oflag.
  std::vector<std::string> compensations;
  bool hasRnnCompensation = false;
  /// A factor that the reorder applies to weights. Empty if it is 1.
  std::string_view scaleAdjustment;

  bool hasTrailer() const {
    return hasRnnCompensation || !compensations.empty();
  }
};

/// Reads `src:f32::blocked:ab::f0`, or the older `src_f32::blocked:ab:f0`.
Result<LogDescriptor> parseDescriptor(std::string_view text);

} // namespace gpuprim::bench
