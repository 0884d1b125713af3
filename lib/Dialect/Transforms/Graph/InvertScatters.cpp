// Has a scatter that shuffles the elements of many rows alike store in order.
//
// `y[r, key[i]] = x[r, i]` gives each store a sector of its own. A small op
// finds `source[key[i]] = i` once. Then `y[r, j] = x[r, source[j]]`, where
// there is a source, picks from SLM and fills whole sectors.
#include "MapComposer.h"
#include "Steps.h"

#include "gpuprim/Dialect/IR/ValueDims.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace mlir::gpuprim {

namespace {

/// What one key stores must be less than a sector.
constexpr int64_t kSectorBytes = 32;

/// In a shorter row, a sub-group's stores fill sectors in any order.
constexpr int64_t kLongestPlainRowBytes = 256;

/// These pay for the sources, and for the two launches that find them.
constexpr double kFewestUsesOfKey = 16;
constexpr double kFewestPoints = 1 << 21;

/// A `?` may be any size, and a large problem has more to lose.
double countPoints(FusedOp op, function_ref<bool(int64_t)> counts) {
  double points = 1;
  for (auto [dim, extent] : llvm::enumerate(op.getIterationType().getShape()))
    if (counts(static_cast<int64_t>(dim)))
      points *= ShapedType::isDynamic(extent) ? kFewestPoints
                                              : static_cast<double>(extent);
  return points;
}

bool splitsSectors(RankedTensorType table, int64_t keyed) {
  Layout layout = getLayout(table);
  int64_t stride = layout.getStrides(table.getShape())[keyed];
  if (!layout.blocks.empty() || stride < 1 || stride >= kSectorBytes ||
      table.isDynamicDim(keyed))
    return false;
  int64_t bytes = stride * getStorageBits(table) / 8;
  return bytes < kSectorBytes &&
         table.getDimSize(keyed) > kLongestPlainRowBytes / bytes;
}

/// A new op's body, which starts as a copy of the scattering op's.
struct Part {
  /// `position` leads from the new op's `domain` to that of `op`. Nothing is
  /// read or checked if one of `leftOut`, the extents that it lacks, is 0.
  Part(FusedOp op, ArrayRef<Size> domain, AffineMap position,
       const SizeTable &shapes, ValueRange leftOut = {})
      : composer(RankedTensorType::get(decomposeMixedValues(domain).first,
                                       IndexType::get(op.getContext())),
                 domain, {}, shapes),
        emitter(op.getLoc(), composer) {
    auto lasts = llvm::map_to_vector(leftOut, [&](Value extent) {
      return composer.getSizeExpr(extent) - 1;
    });
    if (!lasts.empty())
      hasPoints = getIndexSet(position.getNumDims(), lasts,
                              SmallVector<bool>(lasts.size(), false));
    BodyCopy copy = composer.copy(op, position, hasPoints);
    SmallVector<Value> elements(copy.inputs.size());
    scatter = emitter.emit(copy, elements)[0].getDefiningOp<ScatterOp>();
    emitter.getBuilder().setLoc(op.getLoc());
  }

  MapComposer composer;
  BodyEmitter emitter;
  /// Null if that always holds.
  IntegerSet hasPoints;
  /// It goes, with all else of the copy that the new op does not store.
  ScatterOp scatter;
};

class Inversion {
public:
  /// Empty unless `op` is such a scatter, and gains by it.
  static std::optional<Inversion> find(FusedOp op);

  void apply(const SizeTable &shapes, StoreReasons &reasons) const;

private:
  Value findSources(const SizeTable &shapes) const;
  Value pickValue(FusedBuilder &body, Value source,
                  const SizeTable &shapes) const;

  AffineMap getPoint() const {
    return AffineMap::getMultiDimIdentityMap(op.getIterationType().getRank(),
                                             op.getContext());
  }

  /// Has the table's extent in place of `along`'s.
  SmallVector<Size> getTableDomain() const {
    SmallVector<Size> extents = op.getIteration().domain;
    extents[along] = Builder(op).getIndexAttr(tableExtent);
    return extents;
  }

  mutable FusedOp op;
  /// The dim that the keys stand in for, in the domain and in the table.
  int64_t along = 0;
  int64_t tableExtent = 0;
  /// The dims along which the keys or the mask change, `along` among them.
  SmallVector<int64_t> keyDims;
  bool valuesDiffer = false;
};

std::optional<Inversion> Inversion::find(FusedOp op) {
  ScatterOp scatter = op.getScatter(0);
  if (!scatter || op.getNumResults() != 1 || scatter.getDims().size() != 1 ||
      !op.getReducedDims().empty())
    return {};
  RankedTensorType table = getTensorType(op.getResult(0));
  int64_t keyed = scatter.getDims()[0];
  ArrayRef<int64_t> shape = op.getIterationType().getShape();
  DimGroups written = op.getWrittenDims(0);
  auto unwritten =
      llvm::filter_to_vector(llvm::seq(std::ssize(shape)), [&](int64_t dim) {
        return shape[dim] != 1 && llvm::none_of(written, [&](const auto &dims) {
                 return llvm::is_contained(dims, dim);
               });
      });
  if (unwritten.size() != 1 || !splitsSectors(table, keyed))
    return {};

  Inversion found;
  found.op = op;
  found.along = unwritten[0];
  found.tableExtent = table.getDimSize(keyed);
  // Each place in the table becomes a point, so most must get an element.
  if (shape[found.along] < found.tableExtent / 2 ||
      !llvm::isInt<32>(shape[found.along]))
    return {};

  ValueDims dims(op);
  auto follows = [&](Value value, int64_t dim) {
    return value && ((dims.getDims(value) >> dim) & 1U) != 0;
  };
  auto isKeyDim = [&](int64_t dim) {
    return follows(scatter.getKeys()[0], dim) ||
           follows(scatter.getMask(), dim);
  };
  found.keyDims =
      llvm::filter_to_vector(llvm::seq(std::ssize(shape)), isKeyDim);
  found.valuesDiffer = follows(scatter.getValue(), found.along);
  // Keys that are computed from the position tend to be in order already.
  bool hasObstacle = llvm::any_of(*op.getBody(), [&](Operation &inner) {
    return isa<cf::AssertOp>(inner) ||
           (isa<IndexOp>(inner) && follows(inner.getResult(0), found.along));
  });
  if (hasObstacle || !isKeyDim(found.along) ||
      countPoints(op, std::not_fn(isKeyDim)) < kFewestUsesOfKey ||
      countPoints(op, [](int64_t) { return true; }) < kFewestPoints)
    return {};
  return found;
}

/// For each place along the keyed dim, a position that stores there, or -1.
Value Inversion::findSources(const SizeTable &shapes) const {
  ImplicitLocOpBuilder outside(op.getLoc(), op);
  SmallVector<Size> domain = op.getIteration().domain;
  SmallVector<Size> tableDomain = getTableDomain();
  Iteration iteration{.writes = {DimGroups()}};
  SmallVector<Size> sizes;
  SmallVector<AffineExpr> position(domain.size(),
                                   outside.getAffineConstantExpr(0));
  int64_t rank = std::ssize(keyDims);
  int64_t keyed = llvm::find(keyDims, along) - keyDims.begin();
  for (int64_t own : llvm::seq(rank)) {
    iteration.domain.push_back(domain[keyDims[own]]);
    sizes.push_back(tableDomain[keyDims[own]]);
    position[keyDims[own]] = outside.getAffineDimExpr(own);
    iteration.writes[0].emplace_back(own == keyed ? 0 : 1, own);
  }
  Type word = outside.getI32Type();
  Value empty = tensor::EmptyOp::create(outside, sizes, word);
  FusedBuilder filler(op.getLoc());
  Value none = filler.getConstant(outside.getI32IntegerAttr(-1));
  Value unset = filler.finish(op, empty, none).getResult(0);

  SmallVector<Value> leftOut;
  for (auto [dim, extent] : llvm::enumerate(domain))
    if (isa<Value>(extent) &&
        !llvm::is_contained(keyDims, static_cast<int64_t>(dim)))
      leftOut.push_back(cast<Value>(extent));
  Part part(op, iteration.domain, getIndexMap(rank, position, op.getContext()),
            shapes, leftOut);
  ScatterOp old = part.scatter;
  FusedBuilder &body = part.emitter.getBuilder();
  Value mask = old.getMask();
  if (part.hasPoints) {
    Value hasPoints = body.getIndexing(IntegerSetAttr::get(part.hasPoints));
    mask = mask ? arith::AndIOp::create(body, mask, hasPoints) : hasPoints;
  }
  Value source =
      arith::TruncIOp::create(body, word,
                              body.getIndexing(AffineMapAttr::get(getIndexMap(
                                  rank, position[along], op.getContext()))));
  Value stored = ScatterOp::create(
      body, old.getLoc(), UnrankedTensorType::get(word), source, old.getKeys(),
      mask, body.getDenseI64ArrayAttr(keyed), old.getOriginAttr());
  return body.finish(op, unset, stored, part.composer.getSymbols(), iteration)
      .getResult(0);
}

/// Gathers from a tensor of what each point stores, which `inlineTables` mostly
/// takes out of memory again.
Value Inversion::pickValue(FusedBuilder &body, Value source,
                           const SizeTable &shapes) const {
  SmallVector<Size> domain = op.getIteration().domain;
  ImplicitLocOpBuilder outside(op.getLoc(), op);
  Value empty = tensor::EmptyOp::create(
      outside, domain, getTensorType(op.getResult(0)).getElementType());
  Part part(op, domain, getPoint(), shapes);
  FusedOp values = part.emitter.getBuilder().finish(
      op, empty, part.scatter.getValue(), part.composer.getSymbols());

  // A key that is plainly in range needs neither a mask nor a check.
  Value last = body.getConstant(body.getIntegerAttr(
      source.getType(), op.getIterationType().getDimSize(along) - 1));
  Value key = arith::ExtUIOp::create(
      body, body.getI64Type(), arith::MinUIOp::create(body, source, last));
  return body.gather({values.getResult(0), clearResults(getPoint(), along)},
                     along, key, /*mask=*/{}, op.getScatter(0).getOriginAttr());
}

void Inversion::apply(const SizeTable &shapes, StoreReasons &reasons) const {
  Value sources = findSources(shapes);
  Iteration iteration = op.getIteration();
  iteration.domain = getTableDomain();
  Part part(op, iteration.domain, clearResults(getPoint(), along), shapes);
  ScatterOp old = part.scatter;
  FusedBuilder &body = part.emitter.getBuilder();
  auto keep = [&](ArrayRef<int64_t> dims) {
    return getPoint().getSubMap(SmallVector<unsigned>(dims));
  };
  Value source = body.read(sources, keep(keyDims));
  Value isStored =
      arith::CmpIOp::create(body, arith::CmpIPredicate::sge, source,
                            body.getConstant(body.getI32IntegerAttr(0)));
  Value value = valuesDiffer ? pickValue(body, source, shapes) : old.getValue();
  // It stays a scatter, so that it touches no other element of the table.
  Value place = body.getIndexing(AffineMapAttr::get(keep(along)));
  Value stored = ScatterOp::create(body, old.getType(), value, place, isStored,
                                   old.getDimsAttr(), old.getOriginAttr());
  FusedOp ordered = body.finish(op, op.getOutputs(), stored,
                                part.composer.getSymbols(), iteration);
  ordered->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  passReasonOn(reasons, op, ordered);
  reasons.erase(op);
  op->replaceAllUsesWith(ordered);
  op.erase();
}

} // namespace

void invertScatters(Block &block, StoreReasons &reasons) {
  SmallVector<Inversion> inversions;
  for (FusedOp op : block.getOps<FusedOp>())
    if (std::optional<Inversion> found = Inversion::find(op))
      inversions.push_back(std::move(*found));
  if (inversions.empty())
    return;
  SizeTable shapes = SizeBuilder::computeExtents(block);
  // Readers go first, since `shapes` knows only the old tensors.
  for (const Inversion &inversion : llvm::reverse(inversions))
    inversion.apply(shapes, reasons);
}

} // namespace mlir::gpuprim
