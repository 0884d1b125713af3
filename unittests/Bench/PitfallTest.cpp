// Faults that other implementations of these primitives have had, each with the
// exact values that a kernel must give.

#include "Problem/Text.h"
#include "Reference/Check.h"
#include "Run/Invocation.h"
#include "TestDevice.h"
#include "gpuprim/Support/Checked.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <sys/mman.h>
#include <unistd.h>

namespace gpuprim::bench {
namespace {

using ByteList = std::vector<int>;

/// The kernel must also match the reference, and be one launch.
Output run(std::string_view line, const std::vector<Values> &operands = {}) {
  std::array steps{take(parseCase(line))};
  std::array inputs{makeGivenInputs(steps[0], operands)};
  runtime::Executable executable = compileSteps(steps);
  EXPECT_EQ(
      take(executable.getFunction().plan(getShapes(steps))).launches.size(), 1U)
      << line;
  Bytes actual = take(runSteps(executable, steps, inputs));
  EXPECT_EQ(
      getError(checkResult(steps[0], inputs[0], actual, Tolerance::none(), 1)),
      "")
      << line;
  return {steps[0].dst.type, std::move(actual)};
}

runtime::Executable compileLine(std::string_view line) {
  return compileSteps(std::array{take(parseCase(line))});
}

runtime::CallPlan planLine(std::string_view line) {
  return take(compileLine(line).getFunction().plan());
}

Values repeat(const Values &values, size_t times) {
  Values repeated;
  for (; times > 0; --times)
    repeated.insert(repeated.end(), values.begin(), values.end());
  return repeated;
}

TEST(Size, GroupCountDoesNotOverflowNearInt32Max) {
  auto countGroups = [](int64_t elements) {
    return planLine(concat("--reorder --sdt=u8 --ddt=s8 ", elements))
        .launches.at(0)
        .groups;
  };
  // Twice the elements take twice the groups, but for the last one.
  EXPECT_NEAR(countGroups(2147483645), 2 * countGroups(1073741821), 1);
}

/// Copies rows of 16 elements that lie `stride` apart. Only they are written,
/// so the system need not back the rest of the buffer.
void checkDistantRows(DataType type, int64_t rows, int64_t stride) {
  runtime::Executable executable = compileLine(
      concat("--reorder --sdt=", getName(type), " --ddt=", getName(type),
             " --strides=", stride, "x1: ", rows, "x16"));
  runtime::CallPlan plan = take(executable.getFunction().plan());
  EXPECT_TRUE(plan.launches.at(0).largeBuffers);
  const runtime::Device &device = getDevice();
  Result<runtime::Allocation> source = device.allocate(plan.arguments[0].bytes);
  if (!source)
    GTEST_SKIP() << source.error().message;

  // An offset that wraps at 4 GB finds these decoys.
  ASSERT_TRUE(device.fill(source->getBuffer().slice(0, 256), 0xDD));
  int64_t elementBytes = getBitWidth(type) / 8;
  ByteList expected;
  for (int64_t row = 0; row < rows; ++row) {
    ASSERT_TRUE(device.fill(source->getBuffer().slice(
                                row * stride * elementBytes, 16 * elementBytes),
                            row + 1));
    expected.insert(expected.end(), 16 * elementBytes,
                    static_cast<int>(row + 1));
  }
  GuardedBuffer dst = take(GuardedBuffer::create(
      device, "dst", std::ssize(expected), defaultAlignment, Memory::Device));
  ASSERT_EQ(getError(executable.run({{source->getBuffer()}, {dst.get()}})), "");
  EXPECT_EQ((Output{type, take(dst.read())}.getBytes()), expected);
}

TEST(Size, ElementOffsetsPass32Bits) {
  checkDistantRows(DataType::U8, 3, 2147483664);
}

TEST(Size, ByteOffsetsPass32BitsThoughElementOffsetsDoNot) {
  checkDistantRows(DataType::F32, 2, 1073741840);
}

TEST(Size, EmptyTensorsLaunchNothing) {
  runtime::Executable executable = compileLine("--binary 3x0x5:3x0x5");
  runtime::CallPlan plan = take(executable.getFunction().plan());
  EXPECT_TRUE(plan.launches.empty());
  EXPECT_EQ(plan.workspaceBytes, 0);
  EXPECT_EQ(getError(executable.run({{{}, {}}, {{}}})), "");
}

TEST(Padding, PostOpsDoNotReachIt) {
  Values values =
      run("--binary --stag=aBx16b --attr-post-ops=linear:1:3 2x19x3x3:2x19x3x3")
          .getValues();
  for (size_t offset = 0; offset < values.size(); ++offset)
    if ((offset / 144 % 2 * 16) + (offset % 16) >= 19)
      ASSERT_EQ(std::bit_cast<uint32_t>(values[offset]), 0U) << offset;
  EXPECT_EQ(run("--reorder --ddt=s8 --dtag=aBcd8b "
                "--attr-zero-points=dst:common:7 1x3x1x1",
                {{1, 2, 3}})
                .getValues(),
            (Values{8, 9, 10, 0, 0, 0, 0, 0}));
}

TEST(Padding, InPlaceDivisionLeavesItZero) {
  Values block(16);
  std::fill_n(block.begin(), 5, 3);
  for (const char *inPlace : {"true", "false"})
    EXPECT_EQ(run(concat("--binary --alg=div --stag=aBx16b --inplace=", inPlace,
                         " 1x5x2x2:1x5x2x2"),
                  {block, block})
                  .getValues(),
              repeat({1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, 4));
}

TEST(Padding, IsZeroedByTheOneLaunch) {
  Values values =
      run("--reorder --sdt=f16 --ddt=f16 --dtag=aBx16b 1x17x14x14", {{1}})
          .getValues();
  EXPECT_EQ(std::ranges::count(values, 1), 17 * 14 * 14);
  EXPECT_EQ(std::ranges::count(values, 0), 15 * 14 * 14);
}

/// Runs with each buffer as near to an inaccessible page as its alignment
/// allows.
void checkEndsOfBuffers(const std::string &line) {
  Case testCase = take(parseCase(line));
  int64_t page = sysconf(_SC_PAGESIZE);
  int64_t bytes = testCase.dst.getBufferBytes();
  runtime::Allocation memory =
      take(getDevice().allocate(7 * page, runtime::MemoryKind::PinnedHost));
  ASSERT_TRUE(getDevice().fill(memory.getBuffer(), 0));
  auto *start = static_cast<std::byte *>(memory.getBuffer().data);
  start += -reinterpret_cast<uintptr_t>(start) % page;
  std::vector<runtime::Buffer> buffers;
  for (int64_t fence = 1; fence < 6; fence += 2) {
    ASSERT_EQ(mprotect(start + (fence * page), page, PROT_NONE), 0);
    buffers.push_back(
        {start + (fence * page) - roundUp(bytes, testCase.problem.alignment),
         bytes});
  }
  EXPECT_EQ(
      getError(compileLine(line).run({{buffers[0], buffers[1]}, {buffers[2]}})),
      "");
  EXPECT_TRUE(getDevice().synchronize());
  mprotect(start, 6 * page, PROT_READ | PROT_WRITE);
}

TEST(Tails, NothingPastTheEndIsRead) {
  if (getDevice().getInfo().isGpu)
    GTEST_SKIP() << "a GPU does not see the host's page protection";
  for (const char *alignment : {"4", "64"}) {
    checkEndsOfBuffers(
        concat("--binary --alg=mul --alignment=", alignment, " 3x43:3x43"));
    checkEndsOfBuffers(concat("--sum --alignment=", alignment, " 129"));
  }
}

TEST(Tails, AWriteBesideABufferIsNoticed) {
  for (int64_t byte : {-1, 516}) {
    GuardedBuffer buffer = take(GuardedBuffer::create(
        getDevice(), "dst", 516, defaultAlignment, Memory::Device));
    ASSERT_TRUE(getDevice().fill(buffer.get(), 0));
    EXPECT_EQ(getError(buffer.checkGuards()), "");
    ASSERT_TRUE(getDevice().fill(buffer.get().slice(byte, 1), 0));
    EXPECT_EQ(getError(buffer.checkGuards()),
              concat("touched guard: byte ", byte,
                     " of dst was written, and it has 516"));
  }
}

TEST(Strides, ZeroRepeatsARow) {
  EXPECT_EQ(run("--reorder --strides=0x1: 3x4", {{1, 2, 3, 4}}).getValues(),
            repeat({1, 2, 3, 4}, 3));
}

TEST(Strides, GapsStayUntouched) {
  ByteList bytes = run("--reorder --strides=:40x2 3x17", {{0}}).getBytes();
  EXPECT_EQ(std::ranges::count(bytes, untouchedByte), 4 * (120 - 51));
}

TEST(Strides, MisalignedRowsAreCopiedExactly) {
  for (const char *shift : {"", "--offsets=1:1", "--alignment=2"})
    run(concat("--reorder --sdt=f16 --ddt=f16 --strides=33x1:35x1 ", shift,
               " 4x32"),
        {countFrom(0, 133)});
}

TEST(PostOps, SelectsConditionHasItsOwnBroadcast) {
  EXPECT_EQ(
      run("--binary --stag=axb --attr-post-ops=select:f32.7:2 2x3x5:2x3x5",
          {{1}, {2}, {9}, {1, 0, -5}})
          .getValues(),
      repeat({3, 9, 3}, 10));
}

TEST(PostOps, SumMeetsScales) {
  EXPECT_EQ(run("--reorder --dtag=ba --attr-scales=src:common:4 "
                "--attr-post-ops=sum:0.25 3x5",
                {{3}, {}, {8}})
                .getValues(),
            Values(15, 14));
  // The gaps make dst an argument, whose NaNs nothing may read.
  EXPECT_EQ(run("--reorder --strides=:2 --attr-scales=src:common:4 2",
                {{3}, {}, {notANumber, 1}})
                .getValues(),
            (Values{12, 1, 12, 1}));
  EXPECT_EQ(run("--reorder --attr-scales=dst:common:4 --attr-post-ops=sum 1",
                {{8}, {}, {40}})
                .getValues(),
            Values{12});
  EXPECT_EQ(run("--reorder --ddt=s8 --attr-zero-points=dst:common:10 "
                "--attr-post-ops=sum 1",
                {{1}, {}, {40}})
                .getValues(),
            Values{51});
}

TEST(FourBits, StoresPairUpLowHalfFirst) {
  EXPECT_EQ(run("--reorder --ddt=u4 7", {countFrom(1, 7)}).getBytes(),
            (ByteList{0x21, 0x43, 0x65, 0x07}));
  EXPECT_EQ(
      run("--reorder --ddt=u4 --dtag=ba 2x4", {countFrom(1, 8)}).getBytes(),
      (ByteList{0x51, 0x62, 0x73, 0x84}));
}

TEST(FourBits, LoadsUnpackAndWiden) {
  EXPECT_EQ(run("--reorder --sdt=u4 16", {countFrom(0, 16)}).getValues(),
            countFrom(0, 16));
  EXPECT_EQ(run("--reorder --sdt=s4 --ddt=s4 --dtag=ba 2x4",
                {{1, 2, 3, 4, 5, 6, 7, -1}})
                .getBytes(),
            (ByteList{0x51, 0x62, 0x73, 0xF4}));
}

TEST(FourBits, SignedStoresSaturate) {
  for (const char *type : {"s8", "f32"})
    EXPECT_EQ(run(concat("--reorder --ddt=s4 --sdt=", type, " 8"),
                  {{-100, -9, -8, -1, 2, 7, 8, 100}})
                  .getValues(),
              (Values{-8, -8, -8, -1, 2, 7, 7, 7}));
}

TEST(Arithmetic, NanOnEitherSideSurvives) {
  Values lhs{notANumber, 1};
  Values rhs{1, notANumber};
  for (const Output &output :
       {run("--binary --alg=max 19:19", {lhs, rhs}),
        run("--binary --alg=min 19:19", {lhs, rhs}),
        run("--binary --attr-post-ops=max:f32:1 19:19", {lhs, {0}, rhs}),
        run("--binary --attr-post-ops=relu 19:19", {lhs, rhs})})
    for (float value : output.getValues())
      EXPECT_TRUE(std::isnan(value));
}

TEST(Arithmetic, DivisionIsExact) {
  EXPECT_EQ(
      run("--binary --alg=div 64:64", {countFrom(1, 64), countFrom(1, 64)})
          .getValues(),
      Values(64, 1));
}

TEST(Arithmetic, MultiplyAndAddAreNotContracted) {
  EXPECT_EQ(run("--binary --alg=mul --attr-post-ops=add:f32 16:16",
                {{1 + 0x1p-12}, {1 + 0x1p-12}, {-1 - 0x1p-11}})
                .getValues(),
            Values(16, 0));
}

TEST(Sum, AccumulatesInF32) {
  EXPECT_EQ(run("--sum --sdt=bf16:bf16:bf16 --ddt=bf16 17", {{256}, {1}, {1}})
                .getValues(),
            Values(17, 258));
  EXPECT_EQ(run("--sum --sdt=s8:s8:s8 --ddt=s8 17", {{100}, {100}, {-100}})
                .getValues(),
            Values(17, 100));
}

TEST(Shuffle, BackwardUndoesForwardAtRankSix) {
  Values shuffled{0, 3, 1, 4, 2, 5};
  EXPECT_EQ(run("--shuffle --axis=5 --group=3 2x1x2x1x2x6", {countFrom(0, 6)})
                .getValues(),
            repeat(shuffled, 8));
  EXPECT_EQ(
      run("--shuffle --dir=BWD_D --axis=5 --group=3 2x1x2x1x2x6", {shuffled})
          .getValues(),
      repeat(countFrom(0, 6), 8));
}

TEST(RnnWeights, CompensationOfOneInputChannel) {
  Output output = run(
      "--rnn-weights --scaling=per_oc 1x2x1x3x3",
      {{1, 1, 1, 1, 1, 1, 1, 1, 1, -20, -20, -20, -20, -20, -20, -20, -20, -20},
       countFrom(0.5, 9)});
  EXPECT_EQ(output.getValues(DataType::F32, 20),
            (Values{0, 2, 2, 4, 4, 6, 6, 8, 8, -10, -30, -50, -70, -90, -110,
                    -128, -128, -128}));
}

} // namespace
} // namespace gpuprim::bench
