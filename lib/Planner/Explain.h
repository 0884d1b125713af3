// Describes a plan to a person.
#pragma once

#include "Cost.h"

namespace gpuprim {

std::string explain(const Tiling &tiling, const Cost &cost, const Plan &plan);

} // namespace gpuprim
