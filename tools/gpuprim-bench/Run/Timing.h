// Times a case, and the device-to-device copy that it is measured against.
#pragma once

#include "Reference/Inputs.h"
#include "gpuprim/Runtime/Executable.h"

namespace gpuprim::bench {

/// The seconds of one call.
Result<double> timeCase(const runtime::Device &device,
                        const runtime::Executable &executable,
                        const Case &testCase, const Inputs &inputs);

/// The seconds of an aligned copy of random data that moves as many bytes as
/// `testCase`, repeated and rotated through buffers just as timeCase does.
Result<double> timeCopy(const runtime::Device &device, const Case &testCase);

} // namespace gpuprim::bench
