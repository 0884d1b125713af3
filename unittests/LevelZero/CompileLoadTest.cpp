// Many threads compile MLIR and launch the result at once.

#include "Calls.h"
#include "Threads.h"

#include "gpuprim-c/Compiler.h"

#include <array>

namespace gpuprim::test_driver {
namespace {

/// A function that adds `addend` to a tensor<?xi32>.
std::string getAddSource(int addend) {
  return R"(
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
}

constexpr std::string_view packSource = R"(
  !blocked = tensor<8x35x9xi8, #gpuprim.layout<aBc16b>>
  func.func @pack(%x: tensor<8x35x9xf16>) -> !blocked {
    %y = gpuprim.reorder %x : tensor<8x35x9xf16> -> !blocked
    return %y : !blocked
  })";

std::string compile(std::string_view source, const std::string &target) {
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
        load(device, compile(getAddSource(thread + 1), getTarget(device))));
    EXPECT_EQ(target, countFrom(thread + 1));
  });
}

TEST_F(CompileLoadTest, EightThreadsWriteTheSamePtx) {
  std::array<std::string, 8> bundles;
  runOnEightThreads(
      [&](int thread) { bundles[thread] = compile(packSource, "sm_90"); });
  EXPECT_THAT(bundles, testing::Each(compile(packSource, "sm_90")));
}

} // namespace
} // namespace gpuprim::test_driver
