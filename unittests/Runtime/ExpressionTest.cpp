// Launch descriptions compute exactly, or say why they cannot.

#include "AddBundle.h"

namespace gpuprim::runtime {
namespace {

using bundle::Opcode;

Result<CallPlan> plan(const AddBundle &add, const Shape &shape) {
  return must(add.load().getFunction()).plan({&shape, 1});
}

/// Reads the value as a workspace size, which a bias keeps positive.
Result<int64_t> compute(Opcode opcode, int64_t lhs, int64_t rhs) {
  constexpr int64_t bias = 100;
  AddBundle add;
  uint32_t value = add.node(opcode, add.constant(lhs), add.constant(rhs));
  add.function.workspaceBytes =
      add.node(Opcode::Add, value, add.constant(bias));
  Result<CallPlan> planned = plan(add, {{1}});
  GPUPRIM_TRY(planned);
  return planned->workspaceBytes - bias;
}

TEST(Expression, ComputesEachOperation) {
  struct Case {
    Opcode opcode;
    int64_t lhs, rhs, expected;
  };
  for (auto [opcode, lhs, rhs, expected] : std::initializer_list<Case>{
           {Opcode::Add, 3, -5, -2},     {Opcode::Sub, 3, 5, -2},
           {Opcode::Mul, -3, 5, -15},    {Opcode::Div, -7, 2, -3},
           {Opcode::Rem, -7, 2, -1},     {Opcode::Rem, INT64_MIN, -1, 0},
           {Opcode::CeilDiv, 7, 2, 4},   {Opcode::CeilDiv, -7, 2, -3},
           {Opcode::CeilDiv, -7, -2, 4}, {Opcode::CeilDiv, 8, 2, 4},
           {Opcode::Min, -1, 1, -1},     {Opcode::Max, -1, 1, 1},
           {Opcode::Shl, 3, 4, 48},      {Opcode::Ctlz, 1, 0, 63},
           {Opcode::Ctlz, 0, 0, 64},     {Opcode::Eq, 2, 2, 1},
           {Opcode::Ne, 2, 2, 0},        {Opcode::Lt, -1, 0, 1},
           {Opcode::Lt, 2, 2, 0},        {Opcode::Le, 2, 2, 1},
           {Opcode::Gt, 2, 2, 0},        {Opcode::Ge, 2, 2, 1},
           {Opcode::And, 6, 3, 2},       {Opcode::Or, 6, 3, 7},
           {Opcode::Xor, 6, 3, 5}})
    EXPECT_EQ(must(compute(opcode, lhs, rhs)), expected)
        << bundle::EnumNameOpcode(opcode) << ' ' << lhs << ' ' << rhs;
}

TEST(Expression, ReportsOverflowAndZeroDivisors) {
  EXPECT_REFUSED(compute(Opcode::Add, INT64_MAX, 1), "overflows");
  EXPECT_REFUSED(compute(Opcode::Sub, INT64_MIN, 1), "overflows");
  EXPECT_REFUSED(compute(Opcode::Mul, int64_t{1} << 32, int64_t{1} << 32),
                 "overflows");
  EXPECT_REFUSED(compute(Opcode::Div, INT64_MIN, -1), "overflows");
  EXPECT_REFUSED(compute(Opcode::Shl, 1, 63), "overflows");
  EXPECT_REFUSED(compute(Opcode::Shl, 1, 200), "overflows");
  for (Opcode opcode : {Opcode::Div, Opcode::Rem, Opcode::CeilDiv})
    EXPECT_REFUSED(compute(opcode, 1, 0), "divides by zero");
}

TEST(Expression, ReportsAFailedCheckBeforeItsConsequences) {
  AddBundle add;
  add.addCheck(add.node(Opcode::Div, add.constant(8), add.count), "too long");
  add.addCheck(add.count, "must not be empty");
  EXPECT_REFUSED(plan(add, {{0}}), "must not be empty");
  EXPECT_REFUSED(plan(add, {{INT64_MAX}}), "too long");
  EXPECT_EQ(must(plan(add, {{8}})).results[0].bytes, 32);
}

TEST(Expression, IgnoresFaultsBehindAFalseGuardOrAnUnchosenBranch) {
  AddBundle add;
  uint32_t quotient = add.node(Opcode::Div, add.constant(8), add.count);
  add.launch.guard = static_cast<int32_t>(add.count);
  add.launch.groups = quotient;
  add.function.workspaceBytes =
      add.node(Opcode::Select, add.count, quotient, add.constant(5));
  CallPlan empty = must(plan(add, {{0}}));
  EXPECT_TRUE(empty.launches.empty());
  EXPECT_EQ(empty.workspaceBytes, 5);
  EXPECT_EQ(must(plan(add, {{2}})).launches.at(0).groups, 4);
}

TEST(Expression, ReadsAndValidatesRunTimeShapes) {
  AddBundle add;
  add.function.arguments[0]->dynamicStrides = {0};
  add.function.arguments[0]->dynamicOffset = true;
  add.function.workspaceBytes = add.node(
      Opcode::Sub, add.node(Opcode::Stride, 0, 0), add.node(Opcode::Offset, 0));
  EXPECT_EQ(must(plan(add, {{1}, {9}, 2})).workspaceBytes, 7);
  EXPECT_REFUSED(plan(add, {{}, {9}, 2}),
                 "argument 0: expected 1 dims, found 0");
  EXPECT_REFUSED(plan(add, {{-1}, {9}, 2}), "dim 0 is negative");
  EXPECT_REFUSED(plan(add, {{1}, {}, 2}), "expected 1 strides");
  EXPECT_REFUSED(plan(add, {{1}, {-9}, 2}), "stride 0 is negative");
  EXPECT_REFUSED(plan(add, {{1}, {9}}), "its offset is `?`");
  add.function.arguments[0]->shape = {4};
  EXPECT_REFUSED(plan(add, {{1}, {9}, 2}), "expected dim 0 to be 4, found 1");
}

} // namespace
} // namespace gpuprim::runtime
