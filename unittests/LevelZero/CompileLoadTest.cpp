// Many threads compile MLIR and launch the result at once.

#include "Calls.h"
#include "Threads.h"

#include "gpuprim-c/Compiler.h"

namespace gpuprim::test_driver {
namespace {

/// Returns the bundle of a function that adds `addend` to a tensor<?xi32>.
std::string compileAdd(int addend, const std::string &target) {
  std::string source = R"(
    func.func @add(%x: tensor<?xi32>) -> tensor<?xi32> {
      %addend = arith.constant )" +
                       std::to_string(addend) + R"( : i32
      %y = linalg.map ins(%x : tensor<?xi32>) outs(%x : tensor<?xi32>)
        (%in: i32, %out: i32) {
          %sum = arith.addi %in, %addend : i32
          linalg.yield %sum : i32
        }
      return %y : tensor<?xi32>
    })";
  gpuprim_compiler *compiler = nullptr;
  require(gpuprim_compiler_create(&compiler));
  std::shared_ptr<gpuprim_compiler> owner(compiler, gpuprim_compiler_release);
  const char *targetName = target.c_str();
  gpuprim_compile_options options{sizeof(options), 1, &targetName};
  gpuprim_compilation result{sizeof(result)};
  if (gpuprim_compile(compiler, source.data(), source.size(), &options,
                      &result) != GPUPRIM_OK)
    throw std::runtime_error(gpuprim_compiler_last_error(compiler));
  return {static_cast<const char *>(result.bundle), result.bundle_bytes};
}

using CompileLoadTest = DriverTest;

TEST_F(CompileLoadTest, EightThreadsOnSharedAndSeparateDevices) {
  restart({.yields = true});
  DeviceHandle shared = openDevice("level-zero:0");
  runOnEightThreads([&](int thread) {
    DeviceHandle device = thread % 2 ? shared : openDevice("level-zero:1");
    Words source = countFrom(0);
    Words target(wordCount);
    AddCall{source.data(), target.data()}.run(
        load(device, compileAdd(thread + 1, getTarget(device))));
    EXPECT_EQ(target, countFrom(thread + 1));
  });
}

} // namespace
} // namespace gpuprim::test_driver
