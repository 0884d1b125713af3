// The reference against the real oneDNN. The lists keep clear of what its CPU
// code gets wrong: masked s32 zero points, NaNs, a select post-op's conditions
// other than 0 and 1, and scales or narrow types into 4 bits.

#include "OneDnn.h"
#include "Problem/Parser.h"
#include "Reference/Check.h"

#include <gtest/gtest.h>

namespace gpuprim::bench {
namespace {

/// What oneDNN implements depends on the CPU, but is most of each list.
void compareList(std::string_view list) {
  size_t valid = 0;
  size_t compared = 0;
  for (const Problem &problem : take(parseText(list))) {
    Result<Case> testCase = Case::create(problem);
    if (!testCase)
      continue;
    SCOPED_TRACE(problem.getRepro());
    ++valid;
    Inputs inputs = take(makeInputs(
        *testCase, testCase->isApproximate() ? Palette::Mild : Palette::Dyadic,
        1));
    std::optional<Bytes> actual = runOnOneDnn(*testCase, inputs);
    if (!actual)
      continue;
    ++compared;
    EXPECT_EQ(getError(checkResult(*testCase, inputs, *actual,
                                   Tolerance(*testCase), 1)),
              "");
  }
  EXPECT_GT(2 * compared, valid);
}

TEST(ReferenceOracle, Layouts) {
  compareList(R"(--reorder --sdt=f32,s8
    --stag=abx,axb,xba,aBx16b,ABx8b16a2b,AxB3a5b --dtag=abx,bax,aBx8b,BAx4a3b2a
    17x19 5x33x7 17x19x2x3 2x3x1x2x3x2x2
    --reset --strides=0x1:,8x2:,1x5:9x2,:1x3 3x4)");
}

TEST(ReferenceOracle, Types) {
  compareList(R"(--reorder --dtag=ab,ba
    --sdt=f32 --ddt=f4_e2m1,e8m0,s4,u4 18x34
    --sdt=f16,bf16,f8_e5m2,f8_e4m3,f4_e2m1,e8m0,s32,s8,u8,s4,u4 --ddt=f32 18x34
    --attr-scales=,src:common:16
    --sdt=f32 --ddt=f16,bf16,f8_e5m2,f8_e4m3,s32,s8,u8 18x34
    --sdt=s32,s8,u8 --ddt=s32,s8,u8 18x34)");
}

TEST(ReferenceOracle, Quantization) {
  compareList(R"(--reorder --sdt=f32,u8 --ddt=f32,s8 --dtag=axb,aBx8b
    --attr-scales=,src:per_dim_1+dst:per_dim_1,src:common:2+dst:per_dim_01,src:per_tensor
    --attr-zero-points=,src:common:3,src:common:3+dst:common:-2
    --attr-post-ops=,sum:0.5 3x10x7)");
  compareList(R"(--reorder --sdt=s8,u4 --dtag=abx,xba
    --attr-scales=src:per_tensor:f16:8x1,src:per_tensor:f32:1x16,src:per_tensor:bf16:4x1
    --attr-zero-points=,src:per_tensor:s8:8x1 32x48 2x32x48)");
}

TEST(ReferenceOracle, Binary) {
  compareList(R"(--binary --alg=add,sub,mul,div,min,max,ge,gt,le,lt,eq,ne,select
    --sdt=f32:f32,s8:u8 --ddt=f32,s8 --stag=abx:abx,aBx8b:axb
    --attr-scales=,src:common:0.5+src1:common:4
    3x10x7:3x10x7 3x10x7:1x10 3x1x7:1x10x7)");
}

TEST(ReferenceOracle, PostOps) {
  compareList(R"(--binary --stag=abx,axb --attr-post-ops=relu:0.25,linear:2:1,\
    clip:-1:2,clip_v2:-1:2,hardsigmoid:0.25:0.5,hardswish:0.25:0.5,round,abs,\
    square,elu:0.5,soft_relu:2,pow:2:3,logistic,swish:1.5,gelu_erf,gelu_tanh,\
    mish,abs+sqrt,exp,abs+linear:1:1+log,tanh,sub:f32:per_oc,div:s8:5,\
    lt:f32:per_tensor:xba,mul:u8+sum:0.5+relu,select:f32.7:7
    3x10x37:3x10x37)");
}

TEST(ReferenceOracle, Sum) {
  compareList(
      R"(--sum --sdt=f32:f32:f32,s8:u8:f32 --ddt=f32,s8,u8 --scales=1,0.5:2:-4
    --stag=abx,axb:abx:aBx8b --dtag=undef,xba 3x10x7)");
}

TEST(ReferenceOracle, Shuffle) {
  compareList(R"(--shuffle --dir=FWD_D,BWD_D --dt=f32,u8 --tag=abx,axb,aBx8b
    --axis=0,1,2 --group=1,2,3 6x12x18)");
}

TEST(ReferenceOracle, RnnWeightsAreAScaledReorder) {
  Case rnn =
      take(parseCase("--rnn-weights --stag=ldgoi --scaling=per_oc 2x2x5x4x7"));
  Case reorder = take(parseCase(
      "--reorder --stag=ldgoi --ddt=s8 --attr-scales=src:24 2x2x5x4x7"));
  Inputs inputs = take(makeInputs(rnn, Palette::Dyadic, 1));
  Output weights{DataType::S8, runOnOneDnn(reorder, inputs).value()};
  std::vector<int> ours =
      Output{DataType::S8, take(computeReference(rnn, inputs, 1))}.getBytes();
  ours.resize(weights.bytes.size());
  EXPECT_EQ(ours, weights.getBytes());
}

} // namespace
} // namespace gpuprim::bench
