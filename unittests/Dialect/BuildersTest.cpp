// Checks the result types that the primitives' builders infer.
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
  expectType(ReorderOp::create(b, src, b.getF16Type(), Layout::getRowMajor(2)),
             "tensor<2x3xf16>");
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
