// Draws where a small tensor's elements lie in memory.
#pragma once

#include "gpuprim/Layout/Layout.h"

namespace gpuprim {

/// Returns a caption and a grid of offsets: of the whole tensor if it is small,
/// or else of one block. Empty if there is nothing that a drawing would add.
std::string drawLayout(const Layout &layout, ShapeRef shape);

} // namespace gpuprim
