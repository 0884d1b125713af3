// Compiles cases and runs them on the default device, for tests.
#pragma once

#include "TestCases.h"
#include "gpuprim/Runtime/Executable.h"

namespace gpuprim::bench {

const runtime::Device &getDevice();

/// Where the device takes SPIR-V, the numbers go round all targets.
std::string pickTarget(size_t number);

runtime::Executable compileSteps(std::span<const Case> steps,
                                 const std::string &target = pickTarget(0),
                                 bool fuse = true);

/// Fails if the run writes outside dst.
Result<Bytes> runSteps(const runtime::Executable &executable,
                       std::span<const Case> steps,
                       std::span<const Inputs> inputs);

} // namespace gpuprim::bench
