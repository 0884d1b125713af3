// The cases of a dynamic problem that get a kernel of their own.
#pragma once

#include "Space.h"
#include "gpuprim/Planner/Target.h"

namespace gpuprim {

/// A space that is simpler than the problem's, and equal to it if `guard`
/// holds.
struct Variant {
  Space space;
  IndexExpr guard = 1;
};

/// Most special first. The last one is `space` itself.
std::vector<Variant> listVariants(const Space &space, const Target &target);

/// Whether no offset in `space` reaches 2^31.
IndexExpr fitsIn32Bits(const Space &space);

} // namespace gpuprim
