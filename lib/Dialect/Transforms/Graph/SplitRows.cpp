// Spreads a few long rows over the device, which one work-group for each row
// would leave idle. A softmax over [2, 1000000] becomes these ops:
//
//   over [2, 245, 4096]   the maximum and the sum of each chunk
//   over [2, 245, 4096]   the maximum and the sum of those, and the quotients
//
// Unless a `Summary` replaces it, a reduction that waits for another takes one
// more op. Where every chunk cannot afford to combine all chunks' results, an
// op over [2, 245] does so between the others, and the last op reduces nothing.
#include "RowCuts.h"
#include "ShiftedSums.h"
#include "Steps.h"

#include "gpuprim/Dialect/IR/IndexRules.h"
#include "gpuprim/Dialect/IR/ValueDims.h"
#include "gpuprim/Dialect/Utils/FusedBuilder.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::gpuprim {

namespace {

/// The domain of one of the new ops, and the old op's indices in its terms.
class Frame {
public:
  enum class Kind : uint8_t {
    /// The old points, with a row for each chunk.
    Chunks,
    /// The old rows, with a point for each chunk.
    Rows,
    /// The old points, in no rows.
    Points,
  };

  Frame(Kind kind, FusedOp op, ArrayRef<Size> oldDomain, ArrayRef<Cut> cuts,
        Size numChunks)
      : kind(kind), context(op.getContext()), parts(oldDomain.size()),
        operands(op.getSymbols()) {
    SmallVector<const Cut *> cutOf(oldDomain.size());
    if (kind == Kind::Chunks)
      for (const Cut &cut : cuts)
        cutOf[cut.dim] = &cut;
    for (int64_t dim : llvm::seq(std::ssize(oldDomain))) {
      bool isReduced = llvm::is_contained(op.getReducedDims(), dim);
      if (const Cut *cut = cutOf[dim]) {
        addPart(dim, cut->chunks, &chunkDims);
        addPart(dim, cut->steps, &over);
        addPart(dim, cut->rest, &over);
      } else if (kind != Kind::Rows || !isReduced) {
        addPart(dim, oldDomain[dim],
                isReduced && kind == Kind::Chunks ? &over : nullptr);
      }
    }
    if (kind == Kind::Rows) {
      chunkDims.push_back(getRank());
      over.push_back(getRank());
      domain.push_back(numChunks);
    }
    for (auto [dim, extent, cut] : llvm::enumerate(oldDomain, cutOf))
      restateDim(parts[dim], extent, cut);
    for (size_t number : llvm::seq(op.getSymbols().size()))
      symbols.push_back(getAffineSymbolExpr(getRank() + number, context));
    lastChunk = getExpr(numChunks) - 1;
  }

  int64_t getRank() const { return std::ssize(domain); }
  SmallVector<int64_t> getShape() const {
    return decomposeMixedValues(domain).first;
  }

  AffineMap restate(AffineMap map) const {
    auto results = llvm::map_to_vector(map.getResults(), [&](AffineExpr expr) {
      return expr.replaceDimsAndSymbols(dims, symbols);
    });
    return getIndexMap(getRank(), results, context);
  }

  /// `set`, which may be null, and the ends of the old dims that `isUsed`
  /// picks.
  IntegerSet restate(IntegerSet set,
                     function_ref<bool(size_t)> isUsed = nullptr) const {
    SmallVector<AffineExpr> constraints;
    SmallVector<bool> areEqualities;
    if (set) {
      llvm::append_range(constraints,
                         restate(getConstraintMap(set)).getResults());
      llvm::append_range(areEqualities, set.getEqFlags());
    }
    for (auto [dim, margin] : llvm::enumerate(margins))
      if (margin && isUsed && isUsed(dim))
        constraints.push_back(margin);
    areEqualities.resize(constraints.size());
    return constraints.empty()
               ? IntegerSet()
               : getIndexSet(getRank(), constraints, areEqualities);
  }

  DimGroups restate(const DimGroups &groups) const {
    DimGroups restated;
    for (ArrayRef<int64_t> group : groups) {
      auto &own = restated.emplace_back();
      for (int64_t dim : group)
        llvm::append_range(own, parts[dim]);
    }
    return restated;
  }

  /// The points that the old op has too. Null if that is all.
  IntegerSet getOldPoints() const {
    return restate(IntegerSet(), [](size_t) { return true; });
  }

  Kind kind;
  MLIRContext *context;
  SmallVector<Size> domain;
  SmallVector<int64_t> over;
  SmallVector<int64_t, 2> chunkDims;
  /// By old dim: the dims that count through it, and its index.
  DimGroups parts;
  SmallVector<AffineExpr> dims;
  /// By old dim: what is negative past its end, or null if nothing gets there.
  SmallVector<AffineExpr> margins;
  AffineExpr lastChunk;
  SmallVector<Value> operands;

private:
  void addPart(int64_t dim, Size extent, SmallVectorImpl<int64_t> *role) {
    // An output with padding needs the old domain as it is.
    if (kind != Kind::Points && isa<Attribute>(extent) && isOneInteger(extent))
      return;
    parts[dim].push_back(getRank());
    if (role)
      role->push_back(getRank());
    domain.push_back(extent);
  }

  AffineExpr getExpr(Size size) {
    if (isa<Attribute>(size))
      return getAffineConstantExpr(*getConstantIntValue(size), context);
    if (auto *extent = llvm::find(domain, size); extent != domain.end())
      return getAffineSymbolExpr(extent - domain.begin(), context);
    operands.push_back(cast<Value>(size));
    return getAffineSymbolExpr(getRank() + operands.size() - 1, context);
  }

  void restateDim(ArrayRef<int64_t> own, Size extent, const Cut *cut) {
    AffineExpr index = getAffineConstantExpr(0, context);
    AffineExpr covered = index + 1;
    for (int64_t part : own) {
      // The constant shows that each block is as aligned as the first.
      bool isRest = cut && cut->block > 1 && part == own.back();
      AffineExpr length = isRest ? getAffineConstantExpr(cut->block, context)
                                 : getExpr(domain[part]);
      index = index * length + getAffineDimExpr(part, context);
      covered = covered * length;
    }
    dims.push_back(index);
    symbols.push_back(getExpr(extent));
    margins.push_back(cut && covered != symbols.back()
                          ? symbols.back() - 1 - index
                          : AffineExpr());
  }

  /// By old symbol.
  SmallVector<AffineExpr> symbols;
};

/// One of the new ops while it is built.
struct Piece {
  Piece(const Frame &frame, Location loc) : frame(frame), body(loc) {}

  void store(Value value, Value destination, DimGroups groups) {
    yielded.push_back(value);
    outputs.push_back(destination);
    writes.push_back(std::move(groups));
  }

  const Frame &frame;
  FusedBuilder body;
  /// The old body's values that are known here.
  IRMapping values;
  SmallVector<Value> yielded;
  SmallVector<Value> outputs;
  SmallVector<DimGroups, 1> writes;
  /// For each output, where its result is to be noted.
  SmallVector<Value *> results;
};

class RowSplitter {
public:
  RowSplitter(FusedOp op, const RowSplit &split, ArrayRef<Size> domain,
              ArrayRef<Cut> cuts, Size numChunks)
      : op(op), split(split), domain(domain), numChunks(numChunks), dims(op),
        chunks(Frame::Kind::Chunks, op, domain, cuts, numChunks),
        rows(Frame::Kind::Rows, op, domain, cuts, numChunks),
        points(Frame::Kind::Points, op, domain, cuts, numChunks),
        replacements(op.getNumResults()) {
    for (auto reduce : op.getBody()->getOps<ReduceOp>()) {
      if (reduce->use_empty())
        continue;
      depth = std::max(depth, dims.getDepth(reduce.getResult(0)));
      for (Value result : reduce.getResults())
        stored[result] = {};
    }
    for (Operation &inner : *op.getBody())
      if (inner.getNumResults() == 1 && !isa<ReduceOp>(inner) &&
          isRowValueOfPoints(inner.getResult(0)))
        rowValues[inner.getResult(0)] = {};
    for (unsigned output : llvm::seq(op.getNumResults()))
      (isPerRow(output) ? rowOutputs : pointOutputs).push_back(output);
  }

  bool isPossible(size_t maxBuffers) {
    size_t buffers = op.getInputs().size() + op.getNumResults() +
                     (3 * stored.size()) + rowValues.size();
    return depth > 0 && buffers <= maxBuffers && indicesFit() &&
           llvm::all_of(pointOutputs,
                        [&](unsigned output) { return needsNoRow(output); }) &&
           (!pointOutputs.empty() || !hasLastPointCheck());
  }

  /// Returns the values that replace the op's results.
  SmallVector<Value> run() && {
    bool recombines = chooseCarrier();
    bool areInChunks = llvm::all_of(
        pointOutputs, [&](unsigned output) { return fitsChunks(output); });
    // The last op makes the checks on the last results, so it needs an output.
    bool areEarly = areInChunks && !rowOutputs.empty() &&
                    !hasLastPointCheck() &&
                    llvm::all_of(pointOutputs, [&](unsigned output) {
                      return dims.getDepth(getYielded(output)) < depth;
                    });
    for (unsigned level = 1; level != depth; ++level) {
      emit(chunks, {});
      if (!recombines)
        emit(rows, {});
    }
    emit(chunks, areEarly ? pointOutputs : ArrayRef<unsigned>());
    if (areEarly) {
      emit(rows, rowOutputs, /*isLast=*/true);
    } else if (recombines && areInChunks && isa<Attribute>(numChunks)) {
      emit(chunks, llvm::to_vector(llvm::seq(op.getNumResults())), true);
    } else {
      emit(rows, rowOutputs);
      emit(points, pointOutputs, /*isLast=*/true);
    }
    return std::move(replacements);
  }

private:
  /// The tensors that hold a result of a reduction, once it has got so far.
  struct Stored {
    Value byChunk;
    Value combined;
  };

  Value getYielded(unsigned output) {
    return op.getBody()->back().getOperand(output);
  }

  bool names(unsigned output, int64_t dim) {
    return llvm::any_of(op.getWrittenDims(output),
                        [&](ArrayRef<int64_t> group) {
                          return llvm::is_contained(group, dim);
                        });
  }

  bool isPerRow(unsigned output) {
    return dims.isPerRow(getYielded(output)) &&
           llvm::none_of(op.getReducedDims(), [&](int64_t dim) {
             return names(output, dim) && !chunks.parts[dim].empty();
           });
  }

  /// Only a row lets an output leave out a dim that may be empty.
  bool needsNoRow(unsigned output) {
    return llvm::all_of(op.getReducedDims(), [&](int64_t dim) {
      return isa<Attribute>(domain[dim]) || names(output, dim) ||
             (op.getScatter(output) &&
              ((dims.getDims(getYielded(output)) >> dim) & 1U) != 0);
    });
  }

  /// Whether an assertion about each point waits for the last reduction.
  bool hasLastPointCheck() {
    return llvm::any_of(op.getBody()->getOps<cf::AssertOp>(), [&](auto check) {
      return !dims.isPerRow(check.getArg()) &&
             dims.getDepth(check.getArg()) >= depth;
    });
  }

  bool indicesFit() {
    SmallVector<AffineMap> maps = {chunks.restate(
        AffineMap::getMultiDimIdentityMap(domain.size(), op.getContext()))};
    auto addSet = [&](IntegerSet set) {
      if (IntegerSet all = chunks.restate(set, [](size_t) { return true; }))
        maps.push_back(getConstraintMap(all));
    };
    for (unsigned input : llvm::seq<unsigned>(op.getInputs().size())) {
      maps.push_back(chunks.restate(op.getMap(input)));
      addSet(op.getSet(input));
    }
    for (auto index : op.getBody()->getOps<IndexOp>())
      maps.push_back(chunks.restate(index.getMap()));
    for (auto inside : op.getBody()->getOps<InsideOp>())
      addSet(inside.getSet());
    return llvm::all_of(maps, [&](AffineMap map) {
      return bool(checkIndexMap(map, chunks.getShape()));
    });
  }

  /// Whether the points past a dim's end fall past the output's end too.
  bool fitsChunks(unsigned output) {
    DimGroups groups = op.getWrittenDims(output);
    RankedTensorType type = getTensorType(op.getOutputs()[output]);
    for (int64_t dim : op.getReducedDims())
      if (!names(output, dim) && !chunks.parts[dim].empty())
        return false;
    for (ArrayRef<int64_t> group : groups)
      for (auto [position, dim] : llvm::enumerate(group))
        if (position != 0 && chunks.margins[dim])
          return false;
    return !op.getScatter(output) &&
           (!mustLead(type) || findLeadObstacle(type, chunks.restate(groups),
                                                chunks.getShape(), chunks.over)
                                   .empty());
  }

  /// Looks for a dim of a chunk along which it can read all chunks' results.
  bool chooseCarrier() {
    SmallVector<int64_t> shape = chunks.getShape();
    int64_t most = getConstantIntValue(numChunks).value_or(split.maxChunks);
    int64_t chunkPoints = 1;
    for (int64_t dim : chunks.over) {
      chunkPoints *= std::max<int64_t>(shape[dim], 1);
      if (shape[dim] >= most)
        carrier = dim;
    }
    return carrier && !split.areColumns &&
           chunkPoints <= split.mostRecombinedPoints;
  }

  /// A stored result has the kept dims in the input's order, and one for the
  /// chunks. Calls `visit` with each old dim, and with nothing for that one.
  void forEachStoredDim(function_ref<void(std::optional<int64_t>)> visit) {
    if (split.areColumns)
      visit(std::nullopt);
    for (int64_t dim : split.order)
      if (!llvm::is_contained(op.getReducedDims(), dim))
        visit(dim);
    if (!split.areColumns)
      visit(std::nullopt);
  }

  /// An op over chunks stores once for each of them, and one over rows once.
  void save(Piece &piece, Value value, Value &tensor) {
    bool isByChunk = piece.frame.kind == Frame::Kind::Chunks;
    OpBuilder builder(op);
    SmallVector<Size> shape;
    DimGroups groups;
    forEachStoredDim([&](std::optional<int64_t> dim) {
      if (dim) {
        shape.push_back(domain[*dim]);
        groups.push_back(piece.frame.parts[*dim]);
      } else {
        shape.push_back(isByChunk ? numChunks : builder.getIndexAttr(1));
        groups.emplace_back(isByChunk ? ArrayRef(piece.frame.chunkDims)
                                      : ArrayRef<int64_t>());
      }
    });
    piece.store(
        value,
        tensor::EmptyOp::create(builder, op.getLoc(), shape, value.getType()),
        std::move(groups));
    piece.results.push_back(&tensor);
  }

  Value load(Piece &piece, Value tensor, AffineExpr chunk, IntegerSet set) {
    SmallVector<AffineExpr> index;
    forEachStoredDim([&](std::optional<int64_t> dim) {
      index.push_back(dim ? piece.frame.dims[*dim] : chunk);
    });
    return piece.body.read(
        tensor, getIndexMap(piece.frame.getRank(), index, op.getContext()),
        set);
  }

  /// A copy of `reduce` that takes `values` where `set`, which may be null,
  /// holds.
  static ResultRange reduceAgain(Piece &piece, ReduceOp reduce,
                                 SmallVector<Value> values, IntegerSet set) {
    auto inits = llvm::map_to_vector(reduce.getInits(), [&](Value init) {
      return piece.values.lookup(init);
    });
    if (set)
      for (auto [value, init] : llvm::zip_equal(values, inits))
        value = piece.body.createOrFold<arith::SelectOp>(
            piece.body.getIndexing(IntegerSetAttr::get(set)), value, init);
    llvm::append_range(values, inits);
    Operation *copy = piece.body.insert(reduce->clone());
    copy->setOperands(values);
    return copy->getResults();
  }

  void combineChunks(Piece &piece, ReduceOp reduce) {
    const Frame &frame = piece.frame;
    bool isChunk = frame.kind == Frame::Kind::Chunks;
    int64_t along = isChunk ? *carrier : frame.chunkDims[0];
    AffineExpr chunk = getAffineDimExpr(along, op.getContext());
    IntegerSet set;
    if (isChunk) {
      SmallVector<AffineExpr> margins = {frame.lastChunk - chunk};
      for (int64_t dim : frame.over)
        if (dim != along)
          margins.push_back(-getAffineDimExpr(dim, op.getContext()));
      set = getIndexSet(frame.getRank(), margins,
                        SmallVector<bool>(margins.size()));
    }
    SmallVector<Value> parts;
    for (Value result : reduce.getResults())
      parts.push_back(load(piece, stored.at(result).byChunk, chunk, set));
    piece.values.map(reduce.getResults(),
                     reduceAgain(piece, reduce, parts, set));
  }

  bool areKnown(const Piece &piece, ValueRange values) const {
    return llvm::all_of(
        values, [&](Value value) { return piece.values.contains(value); });
  }

  void reduceChunk(Piece &piece, ReduceOp reduce) {
    if (!areKnown(piece, reduce.getOperands()))
      return;
    auto values = llvm::map_to_vector(reduce.getValues(), [&](Value value) {
      return piece.values.lookup(value);
    });
    ResultRange partials =
        reduceAgain(piece, reduce, values, chunks.getOldPoints());
    for (auto [result, partial] :
         llvm::zip_equal(reduce.getResults(), partials))
      save(piece, partial, stored[result].byChunk);
  }

  /// Takes the reduction one step further, or reads its results. They are
  /// combined only once, so that all later ops see the same bits.
  void advance(Piece &piece, ReduceOp reduce, bool isLast) {
    if (reduce->use_empty())
      return;
    if (!stored.at(reduce.getResult(0)).byChunk) {
      if (piece.frame.kind == Frame::Kind::Chunks)
        reduceChunk(piece, reduce);
      return;
    }
    bool isNew = combined.insert(reduce).second;
    if (isNew)
      combineChunks(piece, reduce);
    for (Value result : reduce.getResults()) {
      if (result.use_empty())
        continue;
      Value &tensor = stored[result].combined;
      if (!isNew)
        piece.values.map(result, load(piece, tensor,
                                      piece.body.getAffineConstantExpr(0), {}));
      else if (!isLast)
        save(piece, piece.values.lookup(result), tensor);
    }
  }

  /// An op over rows stores what points need of their row's arithmetic, so that
  /// later ops do not repeat it for each point.
  void handOn(Piece &piece, Value value, bool isLast) {
    auto found = rowValues.find(value);
    if (found == rowValues.end())
      return;
    if (found->second)
      piece.values.map(value, load(piece, found->second,
                                   piece.body.getAffineConstantExpr(0), {}));
    else if (piece.frame.kind == Frame::Kind::Rows && !isLast &&
             piece.values.contains(value))
      save(piece, piece.values.lookup(value), found->second);
  }

  bool isRowValueOfPoints(Value value) const {
    return dims.isPerRow(value) && dims.getDepth(value) > 0 &&
           value.getType().isIntOrFloat() &&
           value.getType().getIntOrFloatBitWidth() >= 16 &&
           llvm::any_of(value.getUsers(), [&](Operation *user) {
             return user->getNumResults() == 1 &&
                    !dims.isPerRow(user->getResult(0));
           });
  }

  Read restateRead(const Frame &frame, unsigned input, uint64_t usedDims) {
    return {op.getInputs()[input], frame.restate(op.getMap(input)),
            frame.restate(op.getSet(input), [&](size_t dim) {
              return ((usedDims >> dim) & 1U) != 0;
            })};
  }

  /// The first op that can makes the check.
  void copyCheck(Piece &piece, cf::AssertOp check) {
    if (!checked.insert(check).second)
      return;
    FusedBuilder &body = piece.body;
    Value holds = piece.values.lookup(check.getArg());
    if (IntegerSet real = piece.frame.getOldPoints();
        real && !dims.isPerRow(check.getArg()))
      holds = arith::SelectOp::create(
          body, body.getIndexing(IntegerSetAttr::get(real)), holds,
          body.getConstant(body.getBoolAttr(true)));
    cf::AssertOp::create(body, check.getLoc(), holds, check.getMsgAttr());
  }

  void copyGather(Piece &piece, GatherOp gather) {
    auto keys = llvm::map_to_vector(
        gather.getKeys(), [&](Value key) { return piece.values.lookup(key); });
    // Any dim may be empty, and then no point's keys are checked.
    Read read = restateRead(
        piece.frame, cast<BlockArgument>(gather.getInput()).getArgNumber(),
        dims.isPerRow(gather) ? 0 : ~uint64_t{0});
    Value mask = gather.getMask();
    piece.values.map(gather.getResult(),
                     piece.body.gather(read, gather.getDims(), keys,
                                       mask ? piece.values.lookup(mask) : mask,
                                       gather.getOriginAttr()));
  }

  void copy(Piece &piece, Operation &old) {
    FusedBuilder &body = piece.body;
    const Frame &frame = piece.frame;
    if (auto gather = dyn_cast<GatherOp>(old)) {
      if (areKnown(piece, old.getOperands().drop_front()))
        copyGather(piece, gather);
    } else if (auto index = dyn_cast<IndexOp>(old)) {
      piece.values.map(index.getResult(), body.getIndexing(AffineMapAttr::get(
                                              frame.restate(index.getMap()))));
    } else if (auto inside = dyn_cast<InsideOp>(old)) {
      piece.values.map(inside.getResult(),
                       body.getIndexing(IntegerSetAttr::get(
                           frame.restate(inside.getSet()))));
    } else if (auto scalar = dyn_cast<ScalarOp>(old)) {
      piece.values.map(scalar.getResult(),
                       body.getScalar(op.getScalars()[scalar.getNumber()]));
    } else if (!areKnown(piece, old.getOperands())) {
      return;
    } else if (auto check = dyn_cast<cf::AssertOp>(old)) {
      copyCheck(piece, check);
    } else {
      body.clone(old, piece.values);
    }
  }

  /// Adds an op that stores `outputs`, and takes each reduction as far as it
  /// can. What that does not need is dropped again.
  void emit(const Frame &frame, ArrayRef<unsigned> outputs,
            bool isLast = false) {
    Piece piece(frame, op.getLoc());
    auto exists = [&](Value value) {
      return frame.kind != Frame::Kind::Rows || dims.isPerRow(value);
    };
    for (BlockArgument element : op.getBody()->getArguments()) {
      if (!exists(element) || op.getGather(element.getArgNumber()))
        continue;
      Read read =
          restateRead(frame, element.getArgNumber(), dims.getDims(element));
      piece.values.map(element,
                       piece.body.read(read.tensor, read.map, read.set));
    }
    for (Operation &old : op.getBody()->without_terminator()) {
      if (auto reduce = dyn_cast<ReduceOp>(old))
        advance(piece, reduce, isLast);
      else if (llvm::all_of(old.getResults(), exists))
        copy(piece, old);
      if (old.getNumResults() == 1)
        handOn(piece, old.getResult(0), isLast);
    }
    for (unsigned output : outputs) {
      piece.store(piece.values.lookup(getYielded(output)),
                  op.getOutputs()[output],
                  frame.restate(op.getWrittenDims(output)));
      piece.results.push_back(&replacements[output]);
    }
    if (piece.outputs.empty())
      return;
    FusedOp made =
        piece.body.finish(op, piece.outputs, piece.yielded, frame.operands,
                          {frame.domain, piece.writes, frame.over});
    for (auto [place, result] :
         llvm::zip_equal(piece.results, made.getResults()))
      *place = result;
  }

  FusedOp op;
  const RowSplit &split;
  ArrayRef<Size> domain;
  Size numChunks;
  ValueDims dims;
  Frame chunks;
  Frame rows;
  Frame points;
  unsigned depth = 0;
  SmallVector<unsigned> rowOutputs;
  SmallVector<unsigned> pointOutputs;
  std::optional<int64_t> carrier;
  /// By result. It does not grow once pieces point into it.
  DenseMap<Value, Stored> stored;
  /// The tensor that holds each, once an op has stored it. Nor does this grow.
  DenseMap<Value, Value> rowValues;
  DenseSet<Operation *> combined;
  DenseSet<Operation *> checked;
  SmallVector<Value> replacements;
};

bool mayRegroup(FusedOp op) {
  auto reductions = op.getBody()->getOps<ReduceOp>();
  return !reductions.empty() && llvm::none_of(reductions, [](ReduceOp reduce) {
    return reduce.getOrdered();
  });
}

/// Each `?` stays a value, so the new ops are no more static than the old.
SmallVector<Size> getDomainSizes(FusedOp op, SizeBuilder &sizes) {
  SmallVector<Size> domain = op.getDomain()
                                 ? op.getIteration().domain
                                 : sizes.getShape(op.getOutputs()[0]);
  for (auto [size, extent] :
       llvm::zip_equal(domain, op.getIterationType().getShape()))
    size = ShapedType::isDynamic(extent) ? sizes.materialize(size)
                                         : sizes.fold(size);
  return domain;
}

} // namespace

bool splitRows(Block &block, size_t maxBuffers, int64_t computeUnits) {
  if (computeUnits == 0)
    return false;
  SizeBuilder sizes(block);
  SmallVector<FusedOp> replaced;
  for (FusedOp op :
       llvm::filter_to_vector(block.getOps<FusedOp>(), mayRegroup)) {
    if (RowMeasure measure = measureRows(op, computeUnits);
        measure.split || measure.areLong)
      summarizeShiftedSums(op);
    // Summaries take more room, and so longer chunks.
    std::optional<RowSplit> split = measureRows(op, computeUnits).split;
    if (!split)
      continue;
    sizes.moveBefore(op);
    SmallVector<Size> domain = getDomainSizes(op, sizes);
    SmallVector<Cut> cuts = cutRows(op, *split, domain, sizes);
    Size numChunks = sizes.product(
        llvm::map_to_vector(cuts, [](const Cut &cut) { return cut.chunks; }));
    if (isOneInteger(numChunks))
      continue;
    RowSplitter splitter(op, *split, domain, cuts, numChunks);
    if (!splitter.isPossible(maxBuffers))
      continue;
    op->replaceAllUsesWith(std::move(splitter).run());
    replaced.push_back(op);
  }
  // Not earlier, since `sizes` remembers values.
  for (FusedOp op : replaced)
    op.erase();
  eraseDeadOps(block);
  return !replaced.empty();
}

} // namespace mlir::gpuprim
