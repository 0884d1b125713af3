// Draws how a work-group shares out a small tile.
#pragma once

#include "Tiling.h"

namespace gpuprim {

/// Returns lines that show which work-item stores each element of the first
/// tile. Empty if the tile is large, or depends on run-time sizes.
std::string drawTile(const Tiling &tiling, const Plan &plan);

} // namespace gpuprim
