// Writes cases as the text of functions in the gpuprim dialect.
#pragma once

#include "Problem/Case.h"

#include <span>

namespace gpuprim::bench {

/// The function's arguments are the operands that are not constants.
std::string emitFunction(const Case &testCase, std::string_view name);

/// One function for `steps`, in which each step's result is the next one's
/// first source. Only the last step may be tied to an operand.
std::string emitChain(std::span<const Case> steps, std::string_view name);

} // namespace gpuprim::bench
