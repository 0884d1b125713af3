// One device and one compiler serve all of a program's tests.

#include "TestDevice.h"

#include "Problem/EmitMlir.h"
#include "Run/Invocation.h"
#include "gpuprim/Compiler.h"
#include "gpuprim/Planner/Target.h"

namespace gpuprim::bench {

const runtime::Device &getDevice() {
  // Never destroyed: by then the driver's library may have shut down.
  static const auto *device = new runtime::Device(
      take(runtime::Device::open({}, {.buildQuickly = true})));
  return *device;
}

std::string pickTarget(size_t number) {
  const runtime::DeviceInfo &info = getDevice().getInfo();
  if (info.isGpu || number == 0)
    return info.target;
  return std::string(getTargets()[number % getTargets().size()].name);
}

runtime::Executable compileSteps(std::span<const Case> steps,
                                 const std::string &target, bool fuse) {
  static Compiler compiler;
  Compilation compilation = take(compiler.compile(
      emitChain(steps, "steps"),
      {.targets = {target},
       .format = getDevice().getInfo().takesSpirv ? "spirv" : "",
       .fuse = fuse}));
  std::string bytes(compilation.bundle.begin(), compilation.bundle.end());
  return take(runtime::Executable::load(getDevice(),
                                        take(runtime::Bundle::load(bytes))));
}

Result<Bytes> runSteps(const runtime::Executable &executable,
                       std::span<const Case> steps,
                       std::span<const Inputs> inputs) {
  Result<Invocation> invocation =
      Invocation::create(getDevice(), executable.getFunction(), steps, inputs);
  GPUPRIM_TRY(invocation);
  return invocation->run(executable);
}

} // namespace gpuprim::bench
