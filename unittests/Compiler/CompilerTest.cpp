// Tests the compile driver, and the sizes that its bundles compute at run time.
#include "gpuprim/Compiler.h"

#include "gpuprim/Layout/Layout.h"
#include "gpuprim/Runtime/Function.h"

#include <gtest/gtest.h>

#include <malloc.h>

#include <fstream>
#include <future>
#include <random>

using namespace gpuprim;

namespace {

const CompileOptions xeHpc = {.targets = {"xe-hpc"}};

Result<runtime::Function> compileFunction(const std::string &source) {
  Result<Compilation> compiled = Compiler().compile(source, xeHpc);
  GPUPRIM_TRY(compiled);
  auto bundle = runtime::Bundle::load(
      std::string(compiled->bundle.begin(), compiled->bundle.end()));
  GPUPRIM_TRY(bundle);
  return bundle->getFunction();
}

/// Compares a dynamic rank-3 tensor's sizes with those that `layout` gives for
/// the same shape. A `?` stride or offset takes its value from `layout`.
void expectSizesOf(const Layout &layout, const std::string &attribute,
                   const std::string &element, int bits) {
  auto function =
      compileFunction("func.func @f(%x: tensor<?x?x?x" + element +
                      ", #gpuprim.layout<" + attribute + ">>) { return }");
  ASSERT_TRUE(function) << function.error().message;
  std::mt19937 random(0);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<int64_t> dims(3);
    for (int64_t &dim : dims)
      dim = std::uniform_int_distribution(0, 13)(random);
    runtime::Shape shape{dims, layout.strides, layout.offset};
    auto plan = function->plan({&shape, 1});
    ASSERT_TRUE(plan) << plan.error().message;
    SCOPED_TRACE(attribute + testing::PrintToString(dims));
    EXPECT_EQ(plan->arguments[0].bytes, layout.getRequiredBytes(dims, bits));
    EXPECT_EQ(plan->arguments[0].physicalShape, layout.getPhysicalShape(dims));
  }
}

TEST(Compiler, DynamicSizesAreTheLayouts) {
  for (std::string tag : {"cab", "aBc4b", "BAc2b3a2b"}) {
    Layout layout = *Layout::parseTag(tag);
    expectSizesOf(layout, tag, "f16", 16);
    layout.offset = 6;
    expectSizesOf(layout, tag + ", offset = ?", "f32", 32);
    layout.strides = {4000, 240, 12};
    expectSizesOf(layout, tag + ", strides = [?, 240, ?], offset = ?", "i4", 4);
    layout.offset.reset();
    expectSizesOf(layout, tag + ", strides = [?, ?, ?]", "i8", 8);
    layout.compensation = {{CompensationKind::RNN, 5}};
    expectSizesOf(layout,
                  tag + ", strides = [4000, 240, 12], compensation = [rnn : 5]",
                  "i8", 8);
    layout.strides.clear();
    layout.compensation = {{CompensationKind::S8S8, 1},
                           {CompensationKind::ZeroPoint, 3}};
    expectSizesOf(layout, tag + ", compensation = [s8s8 : 1, zero_point : 3]",
                  "i8", 8);
  }
}

TEST(Compiler, ASizeThatOverflowsIsRefused) {
  auto function =
      compileFunction("func.func @f(%x: tensor<?x?xf32>) { return }");
  ASSERT_TRUE(function) << function.error().message;
  runtime::Shape shape{{int64_t{1} << 31, int64_t{1} << 31}};
  auto plan = function->plan({&shape, 1});
  ASSERT_FALSE(plan);
  EXPECT_NE(plan.error().message.find("overflow"), std::string::npos);
}

TEST(Compiler, NegativeValuesAreRefused) {
  auto function = compileFunction(
      "func.func @f(%x: tensor<?xf32, "
      "#gpuprim.layout<a, strides = [?], offset = ?>>) { return }");
  ASSERT_TRUE(function) << function.error().message;
  for (const runtime::Shape &shape :
       {runtime::Shape{{-2}, {1}, 0}, {{2}, {-1}, 4}, {{2}, {1}, -1}}) {
    auto plan = function->plan({&shape, 1});
    ASSERT_FALSE(plan);
    EXPECT_NE(plan.error().message.find("negative"), std::string::npos);
  }
}

TEST(Compiler, ALocationOpensNoFile) {
  std::string path = testing::TempDir() + "located.txt";
  std::ofstream(path) << "the file's own line\n";
  Result<Compilation> refused = Compiler().compile(
      "func.func @f(%x: tensor<4xf80>) { return } loc(\"" + path + "\":1:1)",
      xeHpc);
  ASSERT_FALSE(refused);
  EXPECT_TRUE(refused.error().message.starts_with(path + ":1:1: error:"));
  EXPECT_EQ(refused.error().message.find("own line"), std::string::npos);
}

TEST(Compiler, LargeSourcesDoNotPileUp) {
  constexpr size_t sourceBytes = size_t{16} << 20;
  auto countHeapBytes = [] {
    return mallinfo2().uordblks + mallinfo2().hblkhd;
  };
  size_t before = countHeapBytes();
  Compiler compiler;
  for (char letter = 'a'; letter < 'k'; ++letter)
    ASSERT_TRUE(compiler.compile("func.func @f() attributes {weights = \"" +
                                     std::string(sourceBytes, letter) +
                                     "\"} { return }",
                                 xeHpc));
  EXPECT_LT(countHeapBytes(), before + (5 * sourceBytes));
}

TEST(Compiler, EightThreadsGiveTheSameBytes) {
  auto compile = [] {
    return Compiler().compile(R"(
      func.func @f(%x: tensor<70x90xf16>) -> tensor<70x90xf16> {
        %r = math.tanh %x : tensor<70x90xf16>
        return %r : tensor<70x90xf16>
      })",
                              {.targets = {"sm_90", "xe-hpc"}});
  };
  std::vector<std::future<Result<Compilation>>> threads(8);
  for (auto &thread : threads)
    thread = std::async(std::launch::async, compile);
  Result<Compilation> expected = compile();
  ASSERT_TRUE(expected) << expected.error().message;
  for (auto &thread : threads) {
    Result<Compilation> compiled = thread.get();
    ASSERT_TRUE(compiled) << compiled.error().message;
    EXPECT_EQ(compiled->bundle, expected->bundle);
  }
}

TEST(Compiler, EarlierCompilationsChangeNothing) {
  const char *source = R"(
    func.func @f(%x: tensor<40x9xf32>) -> tensor<40x9xbf16, #gpuprim.layout<ba>> {
      %r = gpuprim.reorder %x : tensor<40x9xf32> -> tensor<40x9xbf16, #gpuprim.layout<ba>>
      return %r : tensor<40x9xbf16, #gpuprim.layout<ba>>
    })";
  Compiler compiler;
  Result<Compilation> first = compiler.compile(source, xeHpc);
  ASSERT_TRUE(first) << first.error().message;
  // Enough for the compiler to replace its context.
  for (int round = 0; round < 300; ++round) {
    Result<Compilation> refused = compiler.compile("\n  nonsense", xeHpc);
    ASSERT_FALSE(refused);
    EXPECT_TRUE(refused.error().message.starts_with("<input>:2:3: error:"));
    if (round % 100 != 99)
      continue;
    Result<Compilation> again = compiler.compile(source, xeHpc);
    ASSERT_TRUE(again) << again.error().message;
    EXPECT_EQ(again->bundle, first->bundle);
  }
}

} // namespace
