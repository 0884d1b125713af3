// Reads shapes, strides and maps off a fused op and its views.
#include "DescribeProblem.h"

#include "Compensation.h"
#include "Emit/BodyAnalysis.h"
#include "Emit/VectorBody.h"
#include "EstimateWork.h"

#include "gpuprim/Dialect/IR/AffineIndex.h"
#include "gpuprim/Dialect/IR/HostOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include "llvm/ADT/SetVector.h"

using ::gpuprim::PlacedTensor;
using ::gpuprim::Problem;

namespace mlir::gpuprim {

namespace {

/// The kernel fixes which work-item writes each half of a byte, so that cannot
/// depend on whether a run-time stride is 1. An odd offset is refused already.
void requireWholeBytes(PlacedTensor &tensor, HostSymbols &host) {
  tensor.offset = floorDiv(tensor.offset, 2) * 2;
  for (auto [stride, extent] : llvm::zip(tensor.strides, tensor.shape)) {
    if (stride.isConstant())
      continue;
    host.require(isAtMost(floorMod(stride, 2) * (extent - 1), 0),
                 "a run-time stride of a 4-bit result must be even; write a "
                 "stride of 1 in the type");
    stride = floorDiv(stride, 2) * 2;
  }
}

/// A division is costly, unless its dividend is a constant. It is then a
/// scale's reciprocal, which lanes mostly share.
bool isCostly(Operation &op) {
  auto divide = dyn_cast<arith::DivFOp>(op);
  return divide && !divide.getLhs().getDefiningOp<arith::ConstantOp>();
}

bool sharesOutputBuffer(FusedOp op, Value input) {
  Value buffer = input.getDefiningOp<ViewOp>().getBuffer();
  return llvm::any_of(op.getOutputs(), [&](Value output) {
    return output.getDefiningOp<ViewOp>().getBuffer() == buffer;
  });
}

std::optional<size_t> findTwin(FusedOp op, unsigned input) {
  auto view = op.getInputs()[input].getDefiningOp<ViewOp>();
  for (unsigned earlier : llvm::seq(input)) {
    auto other = op.getInputs()[earlier].getDefiningOp<ViewOp>();
    if (other.getBuffer() == view.getBuffer() &&
        isEqualConstantIntOrValue(other.getByteOffset(), view.getByteOffset()))
      return earlier;
  }
  return std::nullopt;
}

class Describer {
public:
  Describer(FusedOp op, HostSymbols &host, RowSizes rows)
      : op(op), body(op), host(host),
        hasPoints(rows == RowSizes::NotEmpty && !body.getPhases().empty()) {}

  Problem run() && {
    describeDomain();
    for (Operation &scalar : *op.getBody()) {
      if (auto index = dyn_cast<IndexOp>(scalar))
        problem.indices.push_back(
            toIndexExpr(index.getMap().getResult(0), domain));
      else if (auto inside = dyn_cast<InsideOp>(scalar))
        problem.indices.push_back(describeSet(inside.getSet()));
    }
    for (unsigned output : llvm::seq(op.getNumResults()))
      problem.writes.push_back(describeWrite(output));
    for (unsigned input : llvm::seq(op.getBody()->getNumArguments()))
      problem.reads.push_back(describeRead(input));
    if (!op.getReducedDims().empty())
      describeReduction();
    for (auto [dims, instructions] : estimateWork(op))
      problem.work.push_back({dims, instructions});
    problem.isCostly = hasPoints && llvm::any_of(body.getPhases().back().ops,
                                                 [](Operation *each) {
                                                   return isCostly(*each);
                                                 });
    return std::move(problem);
  }

private:
  bool isReduced(int64_t dim) {
    return llvm::is_contained(op.getReducedDims(), dim);
  }

  void describeDomain() {
    host.forgetBounds();
    std::vector<IndexExpr> extents;
    for (Size size : getDomainSizes(op)) {
      bool mayBeEmpty = !hasPoints && isReduced(std::ssize(extents));
      extents.push_back(isa<Value>(size) ? host.getSymbol(cast<Value>(size),
                                                          mayBeEmpty ? 0 : 1)
                                         : *getConstantIntValue(size));
    }
    auto symbols = llvm::map_to_vector(op.getSymbols(), [&](Value symbol) {
      return host.getSymbol(symbol, 0);
    });
    // The dims stay unbounded here. The planner bounds them, padding included.
    domain =
        ::gpuprim::Domain(extents, symbols).widen(::gpuprim::Range::unbounded);
    if (!hasPoints)
      for (int64_t dim : op.getReducedDims())
        extents[dim] = 1;
    problem.domain =
        ::gpuprim::Domain(extents, symbols).widen(::gpuprim::Range::unbounded);
  }

  /// Leaves out that a dim is below its own `?` extent, which ranges cannot
  /// see.
  IndexExpr describeSet(IntegerSet set) {
    if (!set || !hasPoints)
      return toCondition(set, domain);
    auto isOwnMargin = [&](const IndexExpr &margin) {
      return llvm::any_of(llvm::seq(domain.getRank()), [&](int dim) {
        return margin == domain.getExtents()[dim] - 1 - domain.getDims()[dim];
      });
    };
    IndexExpr holds = 1;
    for (auto [constraint, isEquality] :
         llvm::zip_equal(set.getConstraints(), set.getEqFlags())) {
      IndexExpr margin = toIndexExpr(constraint, domain);
      holds *= (isOwnMargin(margin) ? 1 : isAtMost(0, margin)) *
               (isEquality ? isAtMost(margin, 0) : 1);
    }
    return holds;
  }

  /// Stands in for an operand that only the points of empty rows would touch.
  static PlacedTensor getUntouched(Value operand) {
    return {.layout = Layout::getRowMajor(0),
            .elementBits = std::max(getStorageBits(operand.getType()), 8)};
  }

  /// Follows keys back to the positions and the elements that they come from.
  template <typename KeyedOp>
  ::gpuprim::Keys describeKeys(KeyedOp keyed) {
    if (!keyed)
      return {};
    ::gpuprim::Keys keys{
        .dims = {keyed.getDims().begin(), keyed.getDims().end()}};
    SetVector<Value> values(llvm::from_range, keyed.getKeys());
    if (keyed.getMask())
      values.insert(keyed.getMask());
    for (size_t next = 0; next < values.size(); ++next) {
      Operation *source = values[next].getDefiningOp();
      if (!source) {
        unsigned input = cast<BlockArgument>(values[next]).getArgNumber();
        keys.areData = true;
        llvm::append_range(keys.sources, getIndex(input));
        keys.sources.push_back(describeSet(op.getSet(input)));
      } else if (isa<IndexOp, InsideOp>(source)) {
        keys.sources.push_back(problem.indices[body.getNumber(source)]);
      } else if (isa<ReduceOp>(source)) {
        for (int64_t dim : llvm::seq(domain.getRank()))
          if (!isReduced(dim))
            keys.sources.push_back(domain.getDims()[dim]);
      } else {
        values.insert_range(source->getOperands());
      }
    }
    std::erase_if(keys.sources, std::mem_fn(&IndexExpr::isConstant));
    return keys;
  }

  std::vector<IndexExpr> getIndex(unsigned input) {
    std::vector<IndexExpr> index;
    for (AffineExpr result : op.getMap(input).getResults())
      index.push_back(toIndexExpr(result, domain));
    return index;
  }

  ::gpuprim::Read describeRead(unsigned input) {
    Value operand = op.getInputs()[input];
    ::gpuprim::Read read{.mayBeOverwritten = sharesOutputBuffer(op, operand),
                         .isPerRow = body.readsPerRow(input),
                         .twin = findTwin(op, input)};
    if (!hasPoints && !read.isPerRow)
      return {.tensor = getUntouched(operand), .isValid = 0};
    IntegerSet set = op.getSet(input);
    read.keys = describeKeys(op.getGather(input));
    read.tensor = host.describe(operand, [&](int64_t dim) {
      return set != IntegerSet() || llvm::is_contained(read.keys.dims, dim);
    });
    read.index = getIndex(input);
    read.isValid = describeSet(set);
    read.stageSavesWork = findStageOp(*op.getBody(), input) != nullptr;
    return read;
  }

  ::gpuprim::Write describeWrite(unsigned output) {
    Value operand = op.getOutputs()[output];
    ::gpuprim::Write write{.isPerRow = body.writesPerRow(output),
                           .coversPadding = isTrailer(operand)};
    if (!hasPoints && !write.isPerRow)
      return {.tensor = getUntouched(operand), .isValid = 0};
    write.keys = describeKeys(op.getScatter(output));
    if (op.getNumResults() > 1 && op.getReducedDims().empty())
      write.usesRead =
          body.findWork({op.getBody()->back().getOperand(output)}).usesInput;
    write.tensor = host.describe(operand, [&](int64_t) { return true; });
    std::span<const IndexExpr> extents = domain.getExtents();
    if (!op.getDomain() || hasDomainShape(output))
      write.tensor.shape.assign(extents.begin(), extents.end());
    if (write.tensor.elementBits < 8)
      requireWholeBytes(write.tensor, host);

    llvm::SmallDenseSet<int64_t> named;
    DimGroups groups = op.getWrittenDims(output);
    for (auto [dims, end] : llvm::zip_equal(groups, write.tensor.shape)) {
      IndexExpr &index = write.index.emplace_back();
      IndexExpr count = 1;
      for (int64_t dim : dims) {
        index = index * extents[dim] + domain.getDims()[dim];
        count *= extents[dim];
        named.insert(dim);
      }
      if (count != end && !write.coversPadding &&
          !llvm::is_contained(write.keys.dims, std::ssize(write.index) - 1))
        write.isValid *= isBelow(index, end);
    }
    // Of the points that have the same element, the first stores it.
    for (int64_t dim : llvm::seq(domain.getRank()))
      if (!named.contains(dim) && write.keys.dims.empty() &&
          extents[dim] != 1 && !(write.isPerRow && isReduced(dim)))
        write.isValid *= isAtMost(domain.getDims()[dim], 0);
    return write;
  }

  /// An output with padding has the domain's shape, `?` extents included.
  bool hasDomainShape(unsigned output) {
    RankedTensorType type = getTensorType(op.getOutputs()[output]);
    return mustLead(type) &&
           type.getShape() == op.getIterationType().getShape() &&
           op.getWrittenDims(output) == getIdentityDims(type.getRank());
  }

  void describeReduction() {
    ::gpuprim::Reduction &reduction = problem.reduction.emplace();
    for (int64_t dim : op.getReducedDims())
      reduction.dims |= ::gpuprim::setOf(static_cast<int>(dim));
    if (!hasPoints)
      return;
    reduction.heldBytes = body.countHeldBytes();
    for (const BodyAnalysis::Phase &phase : body.getPhases()) {
      ::gpuprim::Phase &described = reduction.phases.emplace_back(
          ::gpuprim::Phase{.usesRead = phase.usesInput});
      for (ReduceOp reduce : phase.reductions) {
        reduction.isOrdered |= reduce.getOrdered();
        described.mergesAtOnce |= reduce.getSummary().has_value();
        described.combining += estimateInstructions(*reduce.getBody());
        for (Type type : reduce.getResultTypes())
          described.partialBytes.push_back(
              type.getIntOrFloatBitWidth() > 32 ? 8 : 4);
      }
    }
  }

  FusedOp op;
  BodyAnalysis body;
  HostSymbols &host;
  /// Whether anything is done for each point, and not only for each row.
  bool hasPoints;
  /// With the true extents, which maps use as symbols.
  ::gpuprim::Domain domain;
  Problem problem;
};

} // namespace

SmallVector<Size> getDomainSizes(FusedOp op) {
  ValueRange unknown =
      op.getDomain() ? op.getExtents()
                     : op.getOutputs()[0].getDefiningOp<ViewOp>().getSizes();
  return getMixedValues(op.getIterationType().getShape(), unknown,
                        op.getContext());
}

Problem describeProblem(FusedOp op, HostSymbols &host, RowSizes rows) {
  return Describer(op, host, rows).run();
}

} // namespace mlir::gpuprim
