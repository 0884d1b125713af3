// The layout attribute.
#pragma once

#include "gpuprim/Dialect/IR/Dialect.h"
#include "gpuprim/Layout/Compensation.h"

#include "mlir/IR/TensorEncoding.h"

#include <optional>
#include <string>

#define GET_ATTRDEF_CLASSES
#include "gpuprim/Dialect/IR/Attributes.h.inc"
