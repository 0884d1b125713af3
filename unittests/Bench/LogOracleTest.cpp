// A problem that the real oneDNN runs and logs must come back as it was.

#include "Log/Log.h"
#include "OneDnn.h"
#include "Problem/EmitMlir.h"
#include "Problem/Parser.h"

#include <gtest/gtest.h>

namespace gpuprim::bench {
namespace {

void expectRoundTrips(std::string_view list) {
  size_t logged = 0;
  std::vector<Problem> problems = take(parseText(list));
  for (const Problem &problem : problems) {
    SCOPED_TRACE(problem.getRepro());
    Case original = take(Case::create(problem));
    Inputs inputs = take(makeInputs(original, Palette::Dyadic, 1));
    testing::internal::CaptureStdout();
    dnnl::set_verbose(1);
    bool ran = runOnOneDnn(original, inputs).has_value();
    dnnl::set_verbose(0);
    std::string text = testing::internal::GetCapturedStdout();
    if (!ran)
      continue;
    ++logged;
    Log log = parseLog(text);
    ASSERT_EQ(log.entries.size(), 1U) << text;
    Case replayed = take(Case::create(take(log.entries.front().problem)));
    EXPECT_EQ(emitFunction(replayed, "f"), emitFunction(original, "f")) << text;
  }
  EXPECT_GT(2 * logged, problems.size());
}

TEST(LogOracle, Reorder) {
  expectRoundTrips(R"(--reorder --sdt=f32,s8 --ddt=f32,u8 --stag=abx,axb
    --dtag=xba,aBx16b,ABx8b16a2b --attr-scales=,src:2+dst:2
    --attr-post-ops=,sum:0.5 37x35x3
    --reset --strides=0x1:,8x2:,1x5:9x2 3x4
    --reset --sdt=s8,u4 --attr-scales=src:3:f16:8x1
    --attr-zero-points=,src:3:s8:8x1 32x48)");
}

TEST(LogOracle, Binary) {
  expectRoundTrips(R"(--binary --alg=add,ge,select --sdt=f32:f32,s8:u8
    --stag=abx:abx,axb:axb --attr-scales=,src:0+src1:0 3x10x7:3x10x7
    --reset --attr-post-ops=relu:0.25+linear:1e10:-1e-9,sum:2+gelu_erf,\
    mul:f32:2+lt:s8:7:xba,select:f32.7:7 3x10x7:1x10x7)");
}

TEST(LogOracle, SumAndShuffle) {
  expectRoundTrips(R"(--sum --sdt=f32:f32,s8:u8:f32 --stag=abx,aBx8b 3x20x7
    --shuffle --dir=FWD_D,BWD_D --dt=f32,u8 --tag=axb,aBx8b --axis=1,2 --group=3
    6x12x18)");
}

} // namespace
} // namespace gpuprim::bench
