// The gpuprim dialect.
#pragma once

#include "mlir/IR/Dialect.h"

#include "gpuprim/Dialect/IR/Dialect.h.inc"
