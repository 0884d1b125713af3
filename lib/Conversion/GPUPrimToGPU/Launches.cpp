// Decides which problems share a kernel, and guards each launch.
#include "Launches.h"

#include "Compensation.h"
#include "DescribeProblem.h"

#include "gpuprim/Dialect/IR/HostOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using ::gpuprim::Assumption;
using ::gpuprim::Plan;
using ::gpuprim::Problem;

namespace mlir::gpuprim {

namespace {

/// A batch with more ops of run-time sizes than this is a crowd. A launch for
/// each would then cost more than one less specialized kernel for all.
constexpr int64_t kMaxApart = 8;

struct Work {
  FusedOp op;
  Problem problem;
};

bool hasRunTimeSizes(FusedOp op) {
  RankedTensorType type = op.getIterationType();
  return !type.hasStaticShape() || getLayout(type).isDynamic();
}

/// Such an op needs variants, and perhaps a kernel for empty rows.
bool mayHaveEmptyRows(FusedOp op) {
  return llvm::any_of(op.getReducedDims(), [&](int64_t dim) {
    return op.getIterationType().getDimSize(dim) <= 0;
  });
}

/// An op with trailers has rows only for those, and an empty tensor has none.
bool storesEmptyRows(FusedOp op) {
  if (!mayHaveEmptyRows(op) || llvm::any_of(op.getOutputs(), isTrailer))
    return false;
  BodyAnalysis body(op);
  return llvm::any_of(llvm::seq(op.getNumResults()), [&](unsigned output) {
    return body.writesPerRow(output);
  });
}

/// Whether the segment is safe in a kernel that runs while its tensors are
/// empty. It is not if it has both a barrier and a direct load, since a driver
/// may move that load to the kernel's start.
bool mayBeSkipped(const Segment &segment) {
  const Plan &plan = *segment.plan;
  if (plan.rows || plan.passes.size() > 1)
    return false;
  size_t stages = plan.passes.front().stages.size();
  return stages == 0 || stages == plan.inputs.size();
}

/// The number of segments that have elements, but whose plan's guard fails.
IndexExpr countMisfits(ArrayRef<Segment> segments) {
  IndexExpr misfits = 0;
  for (const Segment &segment : segments)
    misfits += segment.isActive * (1 - segment.plan->guard);
  return misfits;
}

std::string explainSegments(ArrayRef<Segment> segments) {
  if (segments.size() == 1)
    return segments.front().plan->explanation;
  std::string text;
  llvm::raw_string_ostream out(text);
  for (auto [number, segment] : llvm::enumerate(segments))
    out << "part " << number + 1 << " of " << segments.size() << "\n"
        << StringRef(segment.plan->explanation).rtrim() << "\n";
  return text;
}

class LaunchEmitter {
public:
  LaunchEmitter(FusedOp last, const SizeTable &equalSizes,
                const TypicalSizes &typicalSizes, PlanCache &plans,
                KernelTable &kernels)
      : target(kernels.getTarget()), plans(plans), kernels(kernels),
        equalSizes(equalSizes), typicalSizes(typicalSizes),
        builder(last.getLoc(), last) {}

  LogicalResult run(ArrayRef<FusedOp> ops) {
    SmallVector<FusedOp> shared;
    for (FusedOp op : ops) {
      if (ops.size() > 1 && !mayHaveEmptyRows(op))
        shared.push_back(op);
      else if (failed(emitAlone(op)))
        return failure();
    }
    return llvm::count_if(shared, hasRunTimeSizes) > kMaxApart
               ? emitCrowd(shared)
               : emitTogether(shared);
  }

private:
  /// Each kernel counts its symbols from 0, so that ops which differ only in
  /// their run-time values have equal problems, and so share plans and kernels.
  void startKernel() { host.emplace(builder, equalSizes); }

  Work describe(FusedOp op, RowSizes rows = RowSizes::NotEmpty) {
    Work work{op, describeProblem(op, *host, rows)};
    work.problem.typicalSymbols = typicalSizes.guess(op, host->listValues());
    return work;
  }

  std::vector<Work> describe(ArrayRef<FusedOp> ops) {
    std::vector<Work> works;
    for (FusedOp op : ops)
      works.push_back(describe(op));
    return works;
  }

  /// A null condition always holds.
  Value conjoin(Value lhs, Value rhs) {
    if (!lhs || !rhs)
      return lhs ? lhs : rhs;
    return arith::AndIOp::create(builder, lhs, rhs);
  }

  Value negate(Value condition) {
    return arith::XOrIOp::create(
        builder, condition,
        arith::ConstantIntOp::create(builder, 1, /*width=*/1));
  }

  /// Whether the `?` extents of the domain are above 0, `ignored` dims aside.
  Value emitHasElements(FusedOp op, ArrayRef<int64_t> ignored = {}) {
    Value all;
    for (auto [dim, size] : llvm::enumerate(getDomainSizes(op)))
      if (isa<Value>(size) && !llvm::is_contained(ignored, dim))
        all = conjoin(all,
                      arith::CmpIOp::create(builder, arith::CmpIPredicate::sgt,
                                            cast<Value>(size), host->emit(0)));
    return all;
  }

  /// The bits of `scalar`, as a kernel takes them.
  Value emitArgument(Value scalar) {
    Type type = getArgumentType(scalar.getType());
    Value bits = builder.createOrFold<arith::BitcastOp>(
        builder.getIntegerType(scalar.getType().getIntOrFloatBitWidth()),
        scalar);
    return bits.getType() == type ? bits
                                  : arith::ExtUIOp::create(builder, type, bits);
  }

  /// `isPending` holds if no earlier variant runs. Returns the guard of the
  /// variant whose sizes must satisfy `fits`, and updates `isPending` for the
  /// next.
  Value takeGuard(const IndexExpr &fits, Value &isPending) {
    if (fits == 1)
      return isPending;
    Value guard = conjoin(isPending, host->emitCondition(fits));
    isPending = conjoin(isPending, host->emitCondition(1 - fits));
    return guard;
  }

  void emitLaunch(ArrayRef<Segment> segments, const KernelTable::Entry &kernel,
                  Value guard) {
    SmallVector<Value> buffers;
    SmallVector<Value> byteOffsets;
    SmallVector<Location> locations;
    SmallVector<Value> scalars;
    SmallVector<Attribute> faults;
    for (Segment segment : segments) {
      for (auto scalar : segment.op.getBody()->getOps<ScalarOp>())
        scalars.push_back(
            emitArgument(segment.op.getScalars()[scalar.getNumber()]));
      for (const std::string &message : listFaults(segment.op))
        faults.push_back(builder.getStringAttr(message));
      locations.push_back(segment.op.getLoc());
      for (Value operand : segment.op->getOperands()) {
        if (auto view = operand.getDefiningOp<ViewOp>()) {
          buffers.push_back(view.getBuffer());
          byteOffsets.push_back(view.getByteOffset());
        }
      }
    }
    for (const HostScalar &scalar : kernel.scalars)
      scalars.push_back(host->emitScalar(scalar));
    Value groups = host->emit(countGroups(segments));
    auto launch =
        LaunchOp::create(builder, builder.getFusedLoc(locations), kernel.symbol,
                         groups, guard, buffers, byteOffsets, scalars);
    launch->setAttr("gpuprim.plan",
                    builder.getStringAttr(explainSegments(segments)));
    if (!faults.empty())
      launch->setAttr("gpuprim.faults", builder.getArrayAttr(faults));
  }

  LogicalResult emitAlone(FusedOp op, Value isPending = {}) {
    startKernel();
    bool isEmpty = llvm::is_contained(op.getIterationType().getShape(), 0);
    if (!isEmpty && failed(emitVariants(
                        describe(op), conjoin(isPending, emitHasElements(op)))))
      return failure();
    if (!storesEmptyRows(op))
      return success();
    startKernel();
    isPending = conjoin(isPending, emitHasElements(op, op.getReducedDims()));
    if (!isEmpty)
      isPending = conjoin(isPending, negate(emitHasElements(op)));
    return emitVariants(describe(op, RowSizes::Empty), isPending);
  }

  LogicalResult emitEachAlone(ArrayRef<FusedOp> ops, Value isPending) {
    return success(llvm::all_of(
        ops, [&](FusedOp op) { return succeeded(emitAlone(op, isPending)); }));
  }

  LogicalResult emitVariants(const Work &work, Value isPending) {
    const PlanCache::Plans &variants = plans.get(work.problem);
    if (!variants)
      return work.op->emitError(variants.error().message);
    for (const Plan &plan : *variants) {
      Segment segment{work.op, &plan};
      // A variant with too many arguments is left out, since a later one covers
      // its sizes.
      if (const KernelTable::Entry *kernel = kernels.get(segment))
        emitLaunch(segment, *kernel, takeGuard(plan.guard, isPending));
      else if (&plan == &variants->back())
        return work.op->emitOpError("has so many run-time sizes, strides and "
                                    "offsets that its kernel would exceed the ")
               << target.maxArguments << " arguments that " << target.name
               << " allows";
    }
    return success();
  }

  /// Each problem is planned for its share of the device, and the largest
  /// chooses the size of a work-group. Empty if one of them has no such plan.
  SmallVector<Segment> planSegments(ArrayRef<Work> works,
                                    Assumption assumption) {
    SmallVector<double> bytes = llvm::map_to_vector(
        works, [](const Work &work) { return estimateBytes(work.problem); });
    double unitBytes =
        llvm::sum_of(bytes) / static_cast<double>(target.computeUnits);
    auto getPlan = [&](size_t work, int64_t groupSize) -> const Plan * {
      auto units = static_cast<int64_t>(std::ceil(bytes[work] / unitBytes));
      const PlanCache::Plans &plan =
          plans.get(works[work].problem, {{units, groupSize, assumption}});
      return plan ? &plan->front() : nullptr;
    };
    const Plan *largest = getPlan(llvm::max_element(bytes) - bytes.begin(), 0);
    if (!largest)
      return {};
    SmallVector<Segment> segments;
    for (auto [number, work] : llvm::enumerate(works)) {
      const Plan *plan = getPlan(number, largest->groupSize);
      if (!plan)
        return {};
      segments.push_back({work.op, plan});
    }
    return segments;
  }

  /// Null if the segments can always run together.
  Value emitSharedGuard(ArrayRef<Segment> segments, const IndexExpr &fitsGrid) {
    Value all = fitsGrid == 1 ? Value() : host->emitCondition(fitsGrid);
    for (const Segment &segment : segments) {
      all = conjoin(all, emitHasElements(segment.op));
      if (segment.plan->guard != 1)
        all = conjoin(all, host->emitCondition(segment.plan->guard));
    }
    return all;
  }

  /// Emits one launch for all of `ops`, or halves them if no kernel can hold
  /// them all. At sizes that fail its guards, each op gets a launch of its own.
  LogicalResult emitAsOne(ArrayRef<FusedOp> ops) {
    if (ops.size() == 1)
      return emitAlone(ops.front());
    startKernel();
    std::vector<Work> works = describe(ops);
    SmallVector<Segment> segments = planSegments(works, Assumption::Aligned);
    IndexExpr fitsGrid = isBelow(countGroups(segments), int64_t{1} << 31);
    const KernelTable::Entry *kernel =
        segments.empty() || fitsGrid == 0 ? nullptr : kernels.get(segments);
    if (!kernel)
      return success(succeeded(emitAsOne(ops.take_front(ops.size() / 2))) &&
                     succeeded(emitAsOne(ops.drop_front(ops.size() / 2))));

    Value guard = emitSharedGuard(segments, fitsGrid);
    emitLaunch(segments, *kernel, guard);
    if (!guard)
      return success();
    return emitEachAlone(ops, emitIfSmall(works, negate(guard)));
  }

  /// Small ops take little more than their launches, so they stay together at
  /// any alignment. Returns `isPending` for the launches after this one.
  Value emitIfSmall(ArrayRef<Work> works, Value isPending) {
    SmallVector<Segment> segments = planSegments(works, Assumption::Small);
    const KernelTable::Entry *kernel =
        segments.empty() ? nullptr : kernels.get(segments);
    if (!kernel)
      return isPending;
    Value guard = emitSharedGuard(
        segments, isBelow(countGroups(segments), int64_t{1} << 31));
    if (!guard)
      return isPending;
    emitLaunch(segments, *kernel, conjoin(isPending, guard));
    return conjoin(isPending, negate(guard));
  }

  LogicalResult emitTogether(ArrayRef<FusedOp> ops) {
    while (!ops.empty()) {
      int64_t buffers = 0;
      ArrayRef<FusedOp> fitting = ops.take_while([&](FusedOp op) {
        buffers += countBuffers(op);
        return buffers <= target.maxBuffers;
      });
      if (failed(emitAsOne(fitting)))
        return failure();
      ops = ops.drop_front(fitting.size());
    }
    return success();
  }

  /// A symbol that is 1 if `op` has elements, and else 0.
  IndexExpr getHasElements(FusedOp op) {
    Value all = emitHasElements(op);
    Value holds = all ? all : host->emitCondition(1);
    Value one = host->emit(1);
    return host->getSymbol(
        arith::SelectOp::create(builder, holds, one, host->emit(0)), 0);
  }

  /// Keeps many ops, such as those of a concatenation, in one launch at most
  /// sizes. Their shared kernel comes in variants, and skips the ops that are
  /// empty.
  LogicalResult emitCrowd(ArrayRef<FusedOp> ops) {
    if (ops.size() == 1)
      return emitAlone(ops.front());
    // Halving gives at most two lengths at each depth, so similar ops need few
    // distinct kernels.
    auto emitHalves = [&] {
      return success(succeeded(emitCrowd(ops.take_front(ops.size() / 2))) &&
                     succeeded(emitCrowd(ops.drop_front(ops.size() / 2))));
    };
    // Emitting a kernel only to find it too large is slow. So guess first: an
    // op takes about 8 scalars or more.
    int64_t buffers = llvm::sum_of(llvm::map_range(ops, countBuffers));
    if (buffers > target.maxBuffers ||
        buffers + (8 * std::ssize(ops)) > target.maxArguments)
      return emitHalves();

    startKernel();
    auto areActive = llvm::map_to_vector(
        ops, [&](FusedOp op) { return getHasElements(op); });
    std::vector<Work> works = describe(ops);
    SmallVector<std::pair<SmallVector<Segment>, const KernelTable::Entry *>, 4>
        variants;
    for (Assumption assumption : {Assumption::Aligned, Assumption::Narrow,
                                  Assumption::None, Assumption::Small}) {
      SmallVector<Segment> segments = planSegments(works, assumption);
      if (segments.empty() || !llvm::all_of(segments, mayBeSkipped))
        return emitTogether(ops);
      for (auto [segment, isActive] : llvm::zip_equal(segments, areActive))
        segment.isActive = isActive;
      variants.emplace_back(std::move(segments), nullptr);
      if (countMisfits(variants.back().first) == 0)
        break;
    }
    // Go backwards, since less specialized variants take more arguments.
    for (auto &[segments, kernel] : llvm::reverse(variants)) {
      kernel = kernels.get(segments);
      if (!kernel)
        return emitHalves();
    }

    Value isPending;
    for (const auto &[segments, kernel] : variants) {
      IndexExpr fits = isAtMost(countMisfits(segments), 0);
      emitLaunch(segments, *kernel, takeGuard(fits, isPending));
      if (fits == 1)
        return success();
    }
    // Large ops with short rows need tiles of their own.
    return emitEachAlone(ops, isPending);
  }

  const ::gpuprim::Target &target;
  PlanCache &plans;
  KernelTable &kernels;
  const SizeTable &equalSizes;
  const TypicalSizes &typicalSizes;
  ImplicitLocOpBuilder builder;
  std::optional<HostSymbols> host;
};

} // namespace

LogicalResult emitLaunches(ArrayRef<FusedOp> ops, const SizeTable &equalSizes,
                           const TypicalSizes &typicalSizes, PlanCache &plans,
                           KernelTable &kernels) {
  return LaunchEmitter(ops.back(), equalSizes, typicalSizes, plans, kernels)
      .run(ops);
}

} // namespace mlir::gpuprim
