// Turns the chosen tiling into a plan.
#pragma once

#include "Search.h"

namespace gpuprim {

Plan schedule(const Choice &choice, const Target &target);

} // namespace gpuprim
