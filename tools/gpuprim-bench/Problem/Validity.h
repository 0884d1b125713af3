// The rules that a problem's options must obey, apart from those of layouts.
#pragma once

#include "Problem/Problem.h"

namespace gpuprim::bench {

/// The error is the first rule that `problem` breaks.
Status checkValidity(const Problem &problem);

} // namespace gpuprim::bench
