// Replaces each fused op by the launches of the kernels planned for it.
#include "DescribeProblem.h"
#include "Kernel.h"
#include "KernelTable.h"

#include "gpuprim/Conversion/Passes.h"
#include "gpuprim/Dialect/IR/HostOps.h"
#include "gpuprim/Planner/Planner.h"
#include "gpuprim/Planner/Traffic.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::gpuprim {
#define GEN_PASS_DEF_CONVERTGPUPRIMTOGPU
#include "gpuprim/Conversion/Passes.h.inc"
} // namespace mlir::gpuprim

using namespace mlir;
using namespace mlir::gpuprim;

namespace {

LogicalResult verifyLowerable(FusedOp op, const ::gpuprim::Target &target) {
  auto isView = [](Value operand) { return operand.getDefiningOp<ViewOp>(); };
  bool isCommitted = llvm::all_of(op->getUsers(), llvm::IsaPred<CommitOp>);
  if (!llvm::all_of(op->getOperands(), isView) || !isCommitted)
    return op.emitOpError("must read views and only be committed; run "
                          "gpuprim-assign-buffers first");
  if (op->getNumOperands() > target.maxBuffers)
    return op.emitOpError("has ")
           << op->getNumOperands() << " operands, and a kernel for "
           << target.name << " takes at most " << target.maxBuffers;
  for (Type type : op->getOperandTypes())
    if (cast<ShapedType>(type).getElementType().isF64() && !target.hasF64)
      return op.emitError("target ")
             << target.name << " has no f64, which " << type << " needs";
  return success();
}

class FusedOpLowering {
public:
  FusedOpLowering(FusedOp op, const ::gpuprim::Target &target,
                  KernelTable &kernels)
      : op(op), target(target), kernels(kernels), builder(op.getLoc(), op),
        host(builder) {
    for (Value operand : op->getOperands()) {
      auto view = operand.getDefiningOp<ViewOp>();
      buffers.push_back(view.getBuffer());
      byteOffsets.push_back(view.getByteOffset());
    }
  }

  LogicalResult run(size_t candidate, bool measuresTraffic) {
    for (const ::gpuprim::Problem &problem : describeProblems(op, host)) {
      auto plans = ::gpuprim::makePlans(problem, target, candidate);
      if (!plans)
        return op.emitError(plans.error().message);
      Value isPending = emitHasElements();
      for (::gpuprim::Plan &plan : *plans) {
        if (measuresTraffic)
          explainTraffic(problem, plan);
        emitLaunch(problem, plan, takeGuard(plan, isPending));
      }
    }
    return success();
  }

private:
  void explainTraffic(const ::gpuprim::Problem &problem,
                      ::gpuprim::Plan &plan) const {
    if (auto traffic = ::gpuprim::measureTraffic(problem, plan, target))
      plan.explanation += "\n" + explain(*traffic, problem.inputs.size());
  }

  Value conjoin(Value lhs, Value rhs) {
    return lhs ? arith::AndIOp::create(builder, lhs, rhs) : rhs;
  }

  /// Null if that is certain.
  Value emitHasElements() {
    Value all;
    for (Value size : op.getOutputs()[0].getDefiningOp<ViewOp>().getSizes())
      all =
          conjoin(all, arith::CmpIOp::create(builder, arith::CmpIPredicate::sgt,
                                             size, host.emit(0)));
    return all;
  }

  /// Returns when `plan` runs, and leaves in `isPending` when a later one does.
  Value takeGuard(const ::gpuprim::Plan &plan, Value &isPending) {
    if (plan.guard == 1)
      return isPending;
    Value guard = conjoin(isPending, host.emitCondition(plan.guard));
    isPending = conjoin(isPending, host.emitCondition(1 - plan.guard));
    return guard;
  }

  void emitLaunch(const ::gpuprim::Problem &problem,
                  const ::gpuprim::Plan &plan, Value guard) {
    Kernel kernel = emitKernel(op, "kernel", problem, plan, target);
    SmallVector<Value> scalars =
        llvm::map_to_vector(kernel.scalars, [&](const HostScalar &scalar) {
          return host.emitScalar(scalar);
        });
    Value groups = host.emit(plan.groups);
    auto launch =
        LaunchOp::create(builder, kernels.add(std::move(kernel.function)),
                         groups, guard, buffers, byteOffsets, scalars);
    launch->setAttr("gpuprim.plan", builder.getStringAttr(plan.explanation));
  }

  FusedOp op;
  const ::gpuprim::Target &target;
  KernelTable &kernels;
  ImplicitLocOpBuilder builder;
  HostIndex host;
  SmallVector<Value> buffers;
  SmallVector<Value> byteOffsets;
};

void eraseWithViews(FusedOp op) {
  SetVector<Operation *> views;
  for (Value operand : op->getOperands())
    views.insert(operand.getDefiningOp());
  for (Operation *commit : llvm::make_early_inc_range(op->getUsers()))
    commit->erase();
  op.erase();
  for (Operation *view : views)
    if (view->use_empty())
      view->erase();
}

struct ConvertGPUPrimToGPU
    : mlir::gpuprim::impl::ConvertGPUPrimToGPUBase<ConvertGPUPrimToGPU> {
  using Base::Base;

  void runOnOperation() override {
    auto found = ::gpuprim::findTarget(target);
    if (!found) {
      emitError(getOperation().getLoc(), found.error().message);
      return signalPassFailure();
    }
    SmallVector<FusedOp> ops;
    getOperation().walk([&](FusedOp op) { ops.push_back(op); });
    KernelTable kernels(getOperation(), found->name);
    for (FusedOp op : ops) {
      bool isEmpty = llvm::is_contained(op.getIterationType().getShape(), 0);
      if (failed(verifyLowerable(op, *found)) ||
          (!isEmpty &&
           failed(FusedOpLowering(op, *found, kernels)
                      .run(std::max<int>(candidate, 0), measureTraffic))))
        return signalPassFailure();
      eraseWithViews(op);
    }
  }
};

} // namespace
