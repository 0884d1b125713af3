// The functions that `binary`, `eltwise` and `activation` compute.
#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpImplementation.h"

#include "gpuprim/Dialect/IR/Enums.h.inc"
