// Compiled kernels reach far addresses, and none beyond their tensors. The CPU
// device works in the test's own mappings, so a stray access faults.

#include "AddBundle.h"

#include "gpuprim/Compiler.h"
#include "gpuprim/Support/Checked.h"

#include <sys/mman.h>

#include <cstring>
#include <numeric>

namespace gpuprim::runtime {
namespace {

constexpr int64_t pageBytes = 4096;

/// Zeros that take memory only where they are touched, before an unmapped page.
class Mapping {
public:
  explicit Mapping(int64_t bytes)
      : bytes(bytes), usable(roundUp(bytes, pageBytes)),
        base(static_cast<uint8_t *>(
            mmap(nullptr, usable + pageBytes, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (base == MAP_FAILED ||
        mprotect(base + usable, pageBytes, PROT_NONE) != 0)
      throw std::runtime_error("cannot map memory");
  }
  Mapping(const Mapping &) = delete;
  ~Mapping() { munmap(base, usable + pageBytes); }

  Buffer atStart() const { return {base, bytes}; }
  Buffer atEnd() const { return {base + usable - bytes, bytes}; }

private:
  int64_t bytes;
  int64_t usable;
  uint8_t *base;
};

class AddressingTest : public testing::TestWithParam<const char *> {
protected:
  Bundle compile(const std::string &source) {
    Compilation compiled = must(Compiler().compile(
        source, {.targets = {GetParam()}, .format = "spirv"}));
    return must(Bundle::load(
        std::string(compiled.bundle.begin(), compiled.bundle.end())));
  }

  Bundle compileReorder(const std::string &from, const std::string &to) {
    return compile("!a = " + from + "\n!b = " + to + R"(
      func.func @reorder(%a: !a) -> !b {
        %b = gpuprim.reorder %a : !a -> !b
        return %b : !b
      })");
  }

  /// Gathers rows of `rowBytes` that lie `pitch` apart, from byte `first` on.
  void expectRowsGathered(const Bundle &bundle, int64_t rows, int64_t rowBytes,
                          int64_t pitch, int64_t first = 0,
                          const Shape &shape = {}) {
    Mapping source(first + ((rows - 1) * pitch) + rowBytes);
    auto *from = static_cast<uint8_t *>(source.atStart().data);
    // What an offset cut to 32 bits would find.
    std::memset(from, 0xDD, 256);
    std::vector<uint8_t> expected(rows * rowBytes);
    std::iota(expected.begin(), expected.end(), 1);
    for (int64_t row = 0; row < rows; ++row)
      std::memcpy(from + first + (row * pitch), &expected[row * rowBytes],
                  rowBytes);

    std::vector<uint8_t> found(expected.size(), 0xEE);
    Executable executable = must(Executable::load(device, bundle));
    must(executable.run(
        {{source.atStart()}, {{found.data(), std::ssize(found)}}, {shape}}));
    EXPECT_EQ(found, expected);
    CallPlan plan = must(executable.getFunction().plan({&shape, 1}));
    EXPECT_TRUE(plan.launches.at(0).largeBuffers);
  }

  Device device = must(Device::open("opencl"));
};

TEST_P(AddressingTest, CountsGroupsWithoutOverflow) {
  auto getLaunch = [&](const std::string &elements) {
    Bundle bundle = compileReorder("tensor<" + elements + "xui8>",
                                   "tensor<" + elements + "xi8>");
    return must(must(bundle.getFunction()).plan()).launches.at(0);
  };
  // Three elements fewer than 2^31 still need every group of that size.
  PlannedLaunch whole = getLaunch("2147483648");
  PlannedLaunch ragged = getLaunch("2147483645");
  EXPECT_GE(ragged.groups * ragged.groupSize, whole.groups * whole.groupSize);
  EXPECT_LT(ragged.groups * ragged.groupSize, int64_t{1} << 32);
}

TEST_P(AddressingTest, ReadsElementsPast32Bits) {
  expectRowsGathered(
      compileReorder(
          "tensor<3x16xui8, #gpuprim.layout<ab, strides = [2147483664, 1]>>",
          "tensor<3x16xui8>"),
      3, 16, 2147483664);
}

TEST_P(AddressingTest, ReadsBytesPast32BitsWhenElementsFit) {
  expectRowsGathered(
      compileReorder(
          "tensor<2x16xf32, #gpuprim.layout<ab, strides = [1073741840, 1]>>",
          "tensor<2x16xf32>"),
      2, 64, int64_t{4} * 1073741840);
}

TEST_P(AddressingTest, CountsTheOffsetTowardFourGigabytes) {
  expectRowsGathered(
      compileReorder(
          "tensor<2x16xf32, #gpuprim.layout<ab, offset = 1073741840>>",
          "tensor<2x16xf32>"),
      2, 64, 64, int64_t{4} * 1073741840);
}

TEST_P(AddressingTest, ChoosesWideIndicesAtRunTime) {
  expectRowsGathered(
      compileReorder("tensor<?x16xui8, #gpuprim.layout<ab, strides = [?, 1]>>",
                     "tensor<?x16xui8>"),
      3, 16, 2147483664, 0, {{3, 16}, {2147483664, 1}});
}

TEST_P(AddressingTest, StopsAtTheEndOfEachBuffer) {
  constexpr int64_t count = 3 * 43;
  for (std::string op : {"gpuprim.binary mul", "gpuprim.sum"}) {
    Bundle bundle = compile(R"(
      !t = tensor<3x43xf32>
      func.func @f(%a: !t {gpuprim.alignment = 4}, %b: !t {gpuprim.alignment = 4})
          -> (!t {gpuprim.alignment = 4}) {
        %r = )" + op + R"( %a, %b : !t, !t -> !t
        return %r : !t
      })");
    Mapping lhs(count * 4), rhs(count * 4), result(count * 4);
    auto floats = [](const Mapping &mapping) {
      return static_cast<float *>(mapping.atEnd().data);
    };
    std::iota(floats(lhs), floats(lhs) + count, 1.0F);
    std::fill_n(floats(rhs), count, 3.0F);
    must(must(Executable::load(device, bundle))
             .run({{lhs.atEnd(), rhs.atEnd()}, {result.atEnd()}}));
    for (int i = 0; i < count; ++i)
      ASSERT_EQ(floats(result)[i], op == "gpuprim.sum" ? i + 4 : (i + 1) * 3);
  }
}

TEST_P(AddressingTest, ReadsNoWholeVectorPastAnAlignedTensor) {
  // 17 x 64 bytes: aligned for the widest accesses, and no whole tile.
  constexpr int64_t bytes = 17 * 64;
  Bundle bundle = compileReorder("tensor<17x64xui8>",
                                 "tensor<17x64xui8, #gpuprim.layout<ba>>");
  Mapping source(bytes), result(bytes);
  auto *from = static_cast<uint8_t *>(source.atEnd().data);
  auto *to = static_cast<uint8_t *>(result.atEnd().data);
  std::iota(from, from + bytes, 0);
  must(must(Executable::load(device, bundle))
           .run({{source.atEnd()}, {result.atEnd()}}));
  for (int i = 0; i < bytes; ++i)
    ASSERT_EQ(to[(i % 64 * 17) + (i / 64)], from[i]);
}

INSTANTIATE_TEST_SUITE_P(Targets, AddressingTest,
                         testing::Values("xe-lp", "xe-hpc", "sm_90"));

} // namespace
} // namespace gpuprim::runtime
