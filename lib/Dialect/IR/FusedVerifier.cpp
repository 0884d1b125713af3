// Verifies the fused op. C1 to C11 are the rules in the op's description.
#include "gpuprim/Dialect/IR/FusedOps.h"
#include "gpuprim/Dialect/IR/IndexRules.h"
#include "gpuprim/Dialect/IR/ValueDims.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/TypeUtilities.h"

#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace mlir::gpuprim;

namespace {

SmallVector<Type> getScalarTypes(ValueRange tensors) {
  return llvm::map_to_vector(tensors, [](Value tensor) {
    return getSignlessType(getElementTypeOrSelf(tensor));
  });
}

/// Checks `map`, which the user wrote as `written`, in or on `fused`.
LogicalResult verifyIndexing(Operation *op, FusedOp fused, AffineMap map,
                             Attribute written) {
  ArrayRef<int64_t> space = fused.getIterationType().getShape();
  size_t symbols = space.size() + fused.getSymbols().size();
  // C5
  if (map.getNumDims() != space.size() ||
      (map.getNumSymbols() != 0 && map.getNumSymbols() != symbols))
    return op->emitOpError("expected ")
           << space.size() << " dims, and " << symbols
           << " symbols or none, but got " << written;
  // C6
  if (::gpuprim::Status status = checkIndexMap(map, space); !status)
    return op->emitOpError(status.error().message);
  return success();
}

LogicalResult verifyMap(Operation *op, FusedOp fused, AffineMap map,
                        int64_t numResults) {
  if (map.getNumResults() != numResults) // C4
    return op->emitOpError("expected a map with ")
           << numResults << " results, but got " << AffineMapAttr::get(map);
  return verifyIndexing(op, fused, map, AffineMapAttr::get(map));
}

LogicalResult verifySet(Operation *op, FusedOp fused, IntegerSet set) {
  return verifyIndexing(op, fused, getConstraintMap(set),
                        IntegerSetAttr::get(set));
}

/// C7
LogicalResult verifyInBounds(FusedOp op, unsigned input) {
  RankedTensorType type = getTensorType(op.getInputs()[input]);
  // A keyed dim may be empty, since the kernel checks its keys.
  auto shape = llvm::to_vector(type.getShape());
  if (GatherOp gather = op.getGather(input))
    for (int64_t dim : gather.getDims())
      shape[dim] = 1;
  if (auto outside = findIndexOutside(op.getMap(input), shape, op.getSet(input),
                                      op.getIterationType().getShape()))
    return op.emitOpError("reads index ")
           << outside->index << " of dim " << outside->dim << " of input "
           << input << ", which is " << type;
  return success();
}

LogicalResult verifyOutputs(FusedOp op) {
  if (op.getOutputs().empty()) // C1
    return op.emitOpError("needs at least one output");
  if (!llvm::equal(op.getOutputs().getTypes(), op.getResultTypes())) // C1
    return op.emitOpError("the results must have the outputs' types");
  RankedTensorType first = getTensorType(op.getOutputs()[0]);
  for (Type output : op.getResultTypes()) {
    auto type = cast<RankedTensorType>(output);
    if (failed(verifyDestinationType(op, type))) // C2
      return failure();
    if (!op.getDomain() && type.getShape() != first.getShape()) // C3
      return op.emitOpError("without a domain, outputs must share a shape, but "
                            "got ")
             << first << " and " << type;
  }
  return success();
}

/// Whether `dims` are below `rank`, and differ from one another.
bool areDistinctDims(ArrayRef<int64_t> dims, int64_t rank) {
  llvm::SmallBitVector seen(rank);
  for (int64_t dim : dims) {
    if (dim < 0 || dim >= rank || seen.test(dim))
      return false;
    seen.set(dim);
  }
  return true;
}

SmallVector<int64_t> listDims(const DimGroups &groups) {
  SmallVector<int64_t> dims;
  for (ArrayRef<int64_t> group : groups)
    llvm::append_range(dims, group);
  return dims;
}

LogicalResult verifyDomain(FusedOp op) {
  ArrayRef<int64_t> domain = op.getDomain().value_or(ArrayRef<int64_t>());
  if (op.getDomain().has_value() != op.getWrites().has_value())
    return op.emitOpError("needs both a domain and writes, or neither");
  if (!llvm::all_of(domain, [](int64_t extent) {
        return extent >= 0 || ShapedType::isDynamic(extent);
      }))
    return op.emitOpError("the domain has a negative extent");
  if (llvm::count_if(domain, ShapedType::isDynamic) !=
      std::ssize(op.getExtents()))
    return op.emitOpError("needs an operand for each '?' of its domain");
  if (op.getDomain() &&
      failed(verifyStorageType(
          op, "the domain",
          RankedTensorType::get(domain, IntegerType::get(op.getContext(), 8)))))
    return failure();
  int64_t rank = op.getIterationType().getRank();
  if (!areDistinctDims(op.getReducedDims(), rank))
    return op.emitOpError("'over' must name distinct dims below ") << rank;
  if (op.getWrites() && op.getWrites()->size() != op.getNumResults())
    return op.emitOpError("needs an entry of writes for each of its ")
           << op.getNumResults() << " outputs";
  for (auto [number, output] : llvm::enumerate(op.getOutputs())) {
    DimGroups groups = op.getWrittenDims(number);
    if (std::ssize(groups) != getTensorType(output).getRank() ||
        !areDistinctDims(listDims(groups), rank)) // C10
      return op.emitOpError("output ")
             << number << " needs a list for each of its dims, which name "
             << "distinct dims below " << rank;
  }
  return success();
}

bool isArithmetic(Operation &op) {
  StringRef dialect = op.getName().getDialectNamespace();
  return (dialect == "arith" || dialect == "math" ||
          isa<ConvertOp, StochasticRoundOp, ActivationOp, YieldOp>(op)) &&
         llvm::all_of(op.getResultTypes(),
                      [](Type type) { return type.isIntOrFloat(); }) &&
         (isa<YieldOp>(op) ||
          llvm::none_of(op.getOperandTypes(), llvm::IsaPred<ShapedType>));
}

/// C8
bool areElementsOf(TypeRange types, ValueRange tensors) {
  return llvm::equal(
      types, getScalarTypes(tensors), [](Type type, Type element) {
        return type == element || type == UnrankedTensorType::get(element);
      });
}

template <typename KeyedOp>
LogicalResult verifyKeys(KeyedOp op, Value tensor,
                         function_ref<bool(int64_t)> isLeftToKey) {
  int64_t rank = getTensorType(tensor).getRank();
  if (op.getKeys().empty())
    return op.emitOpError("needs at least one key");
  if (op.getKeys().size() != op.getDims().size() ||
      !areDistinctDims(op.getDims(), rank))
    return op.emitOpError("needs a key for each of its dims, which must be "
                          "distinct and below ")
           << rank;
  for (int64_t dim : op.getDims())
    if (!isLeftToKey(dim))
      return op.emitOpError("has a key for dim ")
             << dim << ", which the fused op indexes too";
  return success();
}

LogicalResult verifyRead(FusedOp op, unsigned input) {
  Value element = op.getBody()->getArgument(input);
  GatherOp gather = op.getGather(input);
  if (isa<TensorType>(element.getType()) && (!gather || !element.hasOneUse()))
    return op.emitOpError("input ")
           << input << " must be used by exactly one gpuprim.gather";
  if (gather &&
      failed(verifyKeys(gather, op.getInputs()[input], [&](int64_t dim) {
        return op.getMap(input).getResult(dim) == 0;
      })))
    return failure();
  return verifyInBounds(op, input);
}

/// C10
LogicalResult verifyWrite(FusedOp op, unsigned output, const ValueDims &dims) {
  ArrayRef<int64_t> domain = op.getIterationType().getShape();
  Value tensor = op.getOutputs()[output];
  DimGroups groups = op.getWrittenDims(output);
  ScatterOp scatter = op.getScatter(output);
  if (scatter && failed(verifyKeys(scatter, tensor, [&](int64_t dim) {
        return groups[dim].empty();
      })))
    return failure();
  for (auto [dim, extent] : llvm::enumerate(getTensorType(tensor).getShape())) {
    double covered = 1;
    for (int64_t part : groups[dim])
      covered *= ShapedType::isDynamic(domain[part])
                     ? HUGE_VAL
                     : static_cast<double>(domain[part]);
    bool isKeyed = scatter && llvm::is_contained(scatter.getDims(), dim);
    if (!isKeyed && covered < static_cast<double>(extent))
      return op.emitOpError("leaves a part of dim ")
             << dim << " of output " << output << " unwritten";
  }
  if (scatter)
    return success();
  SmallVector<int64_t> named = listDims(groups);
  auto isReduced = [&](size_t dim) {
    return llvm::is_contained(op.getReducedDims(), dim);
  };
  bool isPerRow = llvm::none_of(named, isReduced);
  uint64_t used = dims.getDims(op.getBody()->back().getOperand(output));
  for (auto [dim, extent] : llvm::enumerate(domain)) {
    if (llvm::is_contained(named, dim))
      continue;
    if (((used >> dim) & 1U) != 0)
      return op.emitOpError("output ") << output << " leaves out dim " << dim
                                       << ", on which its value depends";
    if (extent <= 0 && !(isPerRow && isReduced(dim)))
      return op.emitOpError("output ")
             << output << " leaves out dim " << dim << ", which may be empty";
  }
  return success();
}

/// C11
LogicalResult verifyLeads(FusedOp op) {
  std::optional<unsigned> first;
  for (auto [number, output] : llvm::enumerate(op.getOutputs())) {
    RankedTensorType type = getTensorType(output);
    if (!mustLead(type))
      continue;
    first = first.value_or(number);
    RankedTensorType lead = getTensorType(op.getOutputs()[*first]);
    StringRef obstacle =
        findLeadObstacle(type, op.getWrittenDims(number),
                         op.getIterationType().getShape(), op.getReducedDims());
    if (op.getScatter(number))
      obstacle = "it is scattered to";
    else if (llvm::any_of(op.getBody()->getOps<ReduceOp>(),
                          [](ReduceOp reduce) { return reduce.getOrdered(); }))
      obstacle = "a reduction is ordered";
    else if (type.getShape() != lead.getShape() ||
             getLayout(type) != getLayout(lead) ||
             op.getWrittenDims(number) != op.getWrittenDims(*first))
      obstacle = "an earlier one is laid out otherwise";
    if (!obstacle.empty())
      return op.emitOpError("output ")
             << number << " has padding, trailers or 4-bit elements, and "
             << "cannot lead the op, since " << obstacle;
  }
  return success();
}

LogicalResult verifyBodyOp(FusedOp fused, Operation &op) {
  if (auto index = dyn_cast<IndexOp>(op))
    return verifyMap(index, fused, index.getMap(), 1);
  if (auto inside = dyn_cast<InsideOp>(op))
    return verifySet(inside, fused, inside.getSet());
  if (auto scalar = dyn_cast<ScalarOp>(op)) {
    if (scalar.getNumber() >= fused.getScalars().size() ||
        fused.getScalars()[scalar.getNumber()].getType() != scalar.getType())
      return op.emitOpError("names no scalar of its type");
    if (scalar.getType().getIntOrFloatBitWidth() > 64)
      return op.emitOpError("has over 64 bits, which a kernel cannot take");
  } else if (isa<ScatterOp>(op)) {
    if (!op.hasOneUse() || !isa<YieldOp>(*op.user_begin()))
      return op.emitOpError("must be yielded once, and have no other use");
  } else if (auto gather = dyn_cast<GatherOp>(op)) {
    if (!isa<BlockArgument>(gather.getInput()))
      return op.emitOpError("must read an input of the fused op");
  } else if (isa<ReduceOp>(op)) {
    if (fused.getReducedDims().empty())
      return op.emitOpError("needs the fused op to name dims in 'over'");
  } else if (!isArithmetic(op) && !isa<cf::AssertOp>(op)) { // C9
    return op.emitOpError("cannot be in a fused op, which holds only arith, "
                          "math and gpuprim ops on integers and floats");
  }
  return success();
}

} // namespace

LogicalResult FusedOp::verify() {
  if (failed(verifyOutputs(*this)) || failed(verifyDomain(*this)))
    return failure();
  if (getMaps().size() != getInputs().size()) // C4
    return emitOpError("needs a map for each of its ")
           << getInputs().size() << " inputs, but has " << getMaps().size();
  if (getSets() && getSets()->size() != getInputs().size()) // C4
    return emitOpError("needs a set for each of its ")
           << getInputs().size() << " inputs, but has " << getSets()->size();
  for (auto [i, input] : llvm::enumerate(getInputs())) {
    auto type = cast<RankedTensorType>(input.getType());
    if (failed(verifyStorageType(*this, "input " + Twine(i), type)) || // C2
        failed(verifyMap(*this, *this, getMap(i), type.getRank())) ||
        (getSet(i) && failed(verifySet(*this, *this, getSet(i)))))
      return failure();
  }
  return success();
}

LogicalResult FusedOp::verifyRegions() {
  Block *body = getBody();
  if (!areElementsOf(body->getArgumentTypes(), getInputs())) // C8
    return emitOpError("the body must take (")
           << getScalarTypes(getInputs()) << "), but takes ("
           << body->getArgumentTypes() << ")";
  auto yield = dyn_cast<YieldOp>(body->back());
  if (!yield || !areElementsOf(yield.getOperandTypes(), getOutputs())) // C8
    return emitOpError("the body must end by yielding (")
           << getScalarTypes(getOutputs()) << ")";
  for (Operation &op : *body)
    if (failed(verifyBodyOp(*this, op)))
      return failure();
  for (unsigned input : llvm::seq(body->getNumArguments()))
    if (failed(verifyRead(*this, input)))
      return failure();

  ValueDims dims(*this);
  for (auto reduce : body->getOps<ReduceOp>())
    for (Value init : reduce.getInits())
      if (!dims.isPerRow(init))
        return reduce.emitOpError("has an init that varies within a row");
  for (unsigned output : llvm::seq(getNumResults()))
    if (failed(verifyWrite(*this, output, dims)))
      return failure();
  return verifyLeads(*this);
}

static bool fitsSummary(StringRef kind, TypeRange types) {
  if (types.size() != (kind == "squares" ? 4 : 2) || !isa<FloatType>(types[0]))
    return false;
  if (kind == "first_largest")
    return isa<IntegerType>(types[1]);
  return (kind == "squares" || kind == "exponentials") &&
         llvm::all_equal(types);
}

LogicalResult ReduceOp::verifyRegions() {
  if (getInits().empty())
    return emitOpError("needs at least one result");
  SmallVector<Type> taken(getResultTypes());
  llvm::append_range(taken, getValues().getTypes());
  if (!llvm::equal(getBody()->getArgumentTypes(), taken))
    return emitOpError("the region must take (") << taken << ")";
  auto yield = dyn_cast<YieldOp>(getBody()->back());
  if (!yield || !llvm::equal(yield.getOperandTypes(), getResultTypes()))
    return emitOpError("the region must end by yielding (")
           << getResultTypes() << ")";
  for (Operation &op : *getBody())
    if (!isArithmetic(op))
      return op.emitOpError("cannot be in a reduction, which holds only "
                            "arithmetic on integers and floats");
  auto isWide = [](Type type) {
    return type.isInteger(32) || type.isInteger(64) || type.isF32() ||
           type.isF64();
  };
  if (!getOrdered() &&
      (!llvm::equal(getValues().getTypes(), getResultTypes()) ||
       !llvm::all_of(getResultTypes(), isWide)))
    return emitOpError("unless it is ordered, its values and results must have "
                       "the same types, which are i32, i64, f32 or f64");
  if (getSummary() &&
      (getOrdered() || !fitsSummary(*getSummary(), getResultTypes())))
    return emitOpError("a summary is of \"squares\", with 4 floats, of "
                       "\"exponentials\", with 2, or of \"first_largest\", "
                       "with a float and an integer, and is not ordered");
  return success();
}
