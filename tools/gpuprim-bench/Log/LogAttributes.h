// Rewrites the attributes of a log's line as benchdnn's options.
#pragma once

#include "Log/Draft.h"
#include "gpuprim/Support/Result.h"

namespace gpuprim::bench {

/// `text` is a list such as `attr-scales:src0:2:f32 attr-post-ops:sum`.
Status translateAttributes(std::string_view text, LogDraft &draft);

} // namespace gpuprim::bench
