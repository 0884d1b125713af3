// Checks the installed builders: of layouts, and of ops that infer their types.
#include "gpuprim/Dialect/IR/PrimitiveOps.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Verifier.h"

#include <gtest/gtest.h>

namespace mlir::gpuprim {
namespace {

class Builders : public testing::Test {
protected:
  Builders() { context.loadDialect<GPUPrimDialect>(); }

  Value makeTensor(StringRef type) {
    return arguments.addArgument(parseType(type, &context), b.getLoc());
  }

  void expectType(Operation *op, StringRef type) {
    EXPECT_TRUE(succeeded(verify(op)));
    EXPECT_TRUE(op->getResult(0).getType() == parseType(type, &context));
    op->destroy();
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  ImplicitLocOpBuilder b{UnknownLoc::get(&context), &context};
  Block arguments;
};

TEST_F(Builders, ReorderToRowMajorHasNoEncoding) {
  Value src = makeTensor("tensor<2x3xf32, #gpuprim.layout<ba>>");
  for (LayoutAttr layout :
       {LayoutAttr(), *LayoutAttr::getChecked(b.getLoc(), "nc")})
    expectType(ReorderOp::create(b, src, b.getF16Type(), layout),
               "tensor<2x3xf16>");
}

TEST_F(Builders, LayoutKeepsItsParts) {
  auto view = LayoutAttr::getChecked(b.getLoc(), "nCw8c",
                                     {ShapedType::kDynamic, 64, 8}, 16);
  ASSERT_TRUE(succeeded(view));
  EXPECT_TRUE(*view ==
              parseAttribute(
                  "#gpuprim.layout<aBc8b, strides = [?, 64, 8], offset = 16>",
                  &context));
  EXPECT_EQ(view->getTag(), "aBc8b");
  EXPECT_EQ(view->getStrides()[1], 64);
  EXPECT_EQ(view->getOffset(), 16);
}

TEST_F(Builders, InvalidLayoutsAreReported) {
  std::string messages;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    messages += diagnostic.str() + "\n";
  });
  EXPECT_TRUE(failed(LayoutAttr::getChecked(b.getLoc(), "")));
  EXPECT_TRUE(failed(LayoutAttr::getChecked(b.getLoc(), "a", {-1})));
  EXPECT_TRUE(failed(LayoutAttr::getForRNNWeights(b.getLoc(), {2, 3}, 64)));
  EXPECT_EQ(messages,
            "invalid tag '': it must start with the letters of its dims\n"
            "a stride must not be negative, but is -1\n"
            "RNN weights have rank 4 or 5, but these have 2\n");
}

TEST_F(Builders, PhysicalRNNWeightsSpanTheirTrailer) {
  SmallVector<int64_t> shape = {2, 1, 3, 4, 64};
  LayoutAttr layout = *LayoutAttr::getForRNNWeights(b.getLoc(), shape, 64);
  EXPECT_EQ(layout.getCompensation().front().mask, 27U);
  Value weights = arguments.addArgument(
      RankedTensorType::get(shape, b.getI8Type(), layout), b.getLoc());
  expectType(ToPhysicalOp::create(b, weights), "tensor<3968xi8>");
}

TEST_F(Builders, BinaryBroadcastsAndFollowsLhs) {
  Value lhs = makeTensor("tensor<1x?x?xf32, #gpuprim.layout<acb>>");
  Value rhs = makeTensor("tensor<2x1x5xi8>");
  expectType(BinaryOp::create(b, BinaryKind::Add, lhs, rhs, b.getF16Type()),
             "tensor<2x?x5xf16, #gpuprim.layout<acb>>");
}

TEST_F(Builders, SumFollowsTheFirstBlockedInput) {
  SmallVector<Value> inputs = {
      makeTensor("tensor<2x3xf32, #gpuprim.layout<ba>>"),
      makeTensor("tensor<2x3xi8, #gpuprim.layout<aB8b>>")};
  expectType(SumOp::create(b, inputs, b.getF32Type()),
             "tensor<2x3xf32, #gpuprim.layout<aB8b>>");
}

TEST_F(Builders, ResultsLeaveGapsBehind) {
  Value view = makeTensor(
      "tensor<2x6xf32, #gpuprim.layout<ab, strides = [1, 8], offset = 3>>");
  expectType(ShuffleOp::create(b, view, /*axis=*/1, /*groupSize=*/2),
             "tensor<2x6xf32, #gpuprim.layout<ba>>");
  expectType(EltwiseOp::create(b, ActivationKind::Relu, view, b.getI8Type()),
             "tensor<2x6xi8, #gpuprim.layout<ba>>");
}

} // namespace
} // namespace mlir::gpuprim
