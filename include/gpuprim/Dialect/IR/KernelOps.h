// Memory accesses inside kernels, and the attributes that describe a kernel.
#pragma once

#include "gpuprim/Dialect/IR/Dialect.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "gpuprim/Dialect/IR/KernelOps.h.inc"

namespace mlir::gpuprim::kernel_attr {

/// On a `gpu.module`: the name of its target.
inline constexpr StringLiteral target = "gpuprim.target";
/// On a kernel: the sub-group size that it assumes, as an integer.
inline constexpr StringLiteral subGroupSize = "gpuprim.sub_group_size";
/// On a kernel, as a unit: it may reach 4 GiB or more past a pointer.
inline constexpr StringLiteral largeBuffers = "gpuprim.large_buffers";
/// On a kernel, as a unit: it computes in f64.
inline constexpr StringLiteral needsF64 = "gpuprim.needs_f64";
/// On a buffer argument: the pointer's alignment in bytes, as an integer.
inline constexpr StringLiteral alignment = "gpuprim.alignment";
/// On a buffer argument, as a unit: nothing in the launch writes the bytes
/// that are read through it.
inline constexpr StringLiteral readonly = "gpuprim.readonly";
/// On an op that gives integers: the least and the greatest, as an i64 array.
inline constexpr StringLiteral range = "gpuprim.range";
/// On `math.exp` or `math.powf`, as a unit: a result e^t may err by about |t|
/// ulp more. On `math.exp2`: a subnormal result may be 0. On `arith.divf`: the
/// divisor and its reciprocal are normal, and the quotient may err by 3 ulp.
inline constexpr StringLiteral estimate = "gpuprim.estimate";

} // namespace mlir::gpuprim::kernel_attr
