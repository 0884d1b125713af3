// Estimates the work-groups that an op's rows give, and cuts rows to get more.
#include "RowCuts.h"

#include "Packing.h"

#include "gpuprim/Dialect/IR/ValueDims.h"
#include "gpuprim/Dialect/Utils/Estimates.h"
#include "gpuprim/Index/Domain.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::gpuprim {

namespace {

/// The work-groups per compute unit that keep memory busy, and those that a
/// split aims for, so that the last to finish leave little idle.
constexpr double kBusyGroups = 2;
constexpr double kWantedGroups = 8;
/// What one work-group reads in the time that another launch takes.
constexpr double kGroupBytesPerLaunch = 192 << 10;
constexpr double kLeastChunkBytes = 16 << 10;
/// Combining all chunks' results takes a pass over a chunk's points. In a
/// longer chunk, that costs more than a launch.
constexpr double kMostRecombinedBytes = 128 << 10;
/// A chunk's results are stored and read again, so they must be far fewer.
constexpr int64_t kLeastBytesPerPartial = 24;
/// A work-group takes so many bytes of rows that lie side by side.
constexpr double kStripBytes = 256;
/// The rows that a work-group can keep in registers. It can take narrower
/// strips of columns, and so longer ones.
constexpr double kMostHeldBytes = 64 << 10;
/// What the `?`s of a row count as together, and the least that an op counts
/// as if only its rows have them.
constexpr double kTypicalRowPoints = 4096;
constexpr double kTypicalOpBytes = 4 << 20;

/// The input that has the most bytes among those that vary along a row.
std::optional<Read> findLargestRead(FusedOp op) {
  ValueDims dims(op);
  std::optional<Read> largest;
  double most = 0;
  for (auto [input, read] : llvm::enumerate(getReads(op))) {
    GatherOp gather = op.getGather(input);
    if (dims.isPerRow(gather ? Value(gather)
                             : op.getBody()->getArgument(input)))
      continue;
    double bytes = estimateTouched(read, op.getIterationType()) *
                   getStorageBits(read.tensor.getType());
    if (bytes > most) {
      most = bytes;
      largest = read;
    }
  }
  return largest;
}

/// How far a step along each dim moves in the input, at typical sizes. One that
/// does not move, or moves a key, counts as the farthest.
SmallVector<uint64_t> findDistances(const Read &read) {
  constexpr int64_t typical = ::gpuprim::Domain::typicalSize;
  RankedTensorType type = getTensorType(read.tensor);
  Layout layout = getLayout(type);
  // A `?` is less than typical where the offsets would overflow.
  int64_t room = int64_t{1} << 60;
  for (int64_t extent : type.getShape())
    room /= std::max<int64_t>(extent, 1);
  SmallVector<int64_t> shape(type.getShape());
  for (int64_t &extent : llvm::reverse(shape)) {
    if (extent > 0)
      continue;
    extent = std::clamp<int64_t>(room, 1, typical);
    room /= extent;
  }
  AffineExpr offset = getElementOffset(
      getTensorType(shape, type.getElementType(),
                    Layout{.order = layout.order, .blocks = layout.blocks}),
      read.map.getResults());

  MLIRContext *context = type.getContext();
  SmallVector<AffineExpr> symbols(read.map.getNumSymbols(),
                                  getAffineConstantExpr(typical, context));
  auto evaluate = [&](unsigned moved) {
    SmallVector<AffineExpr> point;
    for (unsigned dim : llvm::seq(read.map.getNumDims()))
      point.push_back(getAffineConstantExpr(dim == moved ? 1 : 0, context));
    auto value = dyn_cast<AffineConstantExpr>(
        offset.replaceDimsAndSymbols(point, symbols));
    return value ? value.getValue() : 0;
  };
  int64_t origin = evaluate(read.map.getNumDims());
  return llvm::map_to_vector(
      llvm::seq(read.map.getNumDims()), [&](unsigned dim) -> uint64_t {
        int64_t next = evaluate(dim);
        return next == origin
                   ? UINT64_MAX
                   : llvm::AbsoluteDifference<uint64_t>(next, origin);
      });
}

/// The product of some of a domain's extents.
struct PointCount {
  void include(int64_t extent) {
    if (ShapedType::isDynamic(extent))
      isDynamic = true;
    else
      known *= static_cast<double>(extent);
  }

  double known = 1;
  bool isDynamic = false;
};

/// The innermost dims, if they are reduced, make less than a strip, and have
/// kept dims and then reduced ones outside them.
SmallVector<int64_t, 2> findInnerDims(FusedOp op, ArrayRef<int64_t> order,
                                      double fullStrip) {
  auto isReduced = [&](int64_t dim) {
    return llvm::is_contained(op.getReducedDims(), dim);
  };
  SmallVector<int64_t, 2> inner;
  PointCount run;
  for (; !order.empty() && isReduced(order.back()); order = order.drop_back()) {
    inner.push_back(order.back());
    run.include(op.getIterationType().getDimSize(order.back()));
  }
  if (run.isDynamic || run.known >= fullStrip ||
      llvm::none_of(order, isReduced))
    inner.clear();
  return inner;
}

int64_t countPartialBytes(FusedOp op) {
  int64_t bytes = 0;
  for (auto reduce : op.getBody()->getOps<ReduceOp>())
    for (Type type : reduce.getResultTypes())
      bytes += type.getIntOrFloatBitWidth() / 8;
  return bytes;
}

bool isLongDim(FusedOp op, const RowSplit &split, int64_t dim) {
  return llvm::is_contained(op.getReducedDims(), dim) &&
         !llvm::is_contained(split.innerDims, dim);
}

/// Chunks that end with the row need no test for each point, and all take the
/// same time. Returns `wanted` unless a count near it divides `blocks`.
int64_t findEvenChunks(int64_t blocks, int64_t wanted) {
  if (blocks % wanted != 0 && blocks % (wanted + 1) == 0)
    return wanted + 1;
  int64_t ragged =
      llvm::divideCeilSigned(blocks, llvm::divideCeilSigned(blocks, wanted));
  for (int64_t chunks = ragged; chunks > 1 && 4 * chunks >= 3 * ragged;
       --chunks)
    if (blocks % chunks == 0)
      return chunks;
  return wanted;
}

} // namespace

RowMeasure measureRows(FusedOp op, int64_t computeUnits) {
  ArrayRef<int64_t> domain = op.getIterationType().getShape();
  if (llvm::is_contained(domain, 0))
    return {};
  RowSplit split{.order = llvm::to_vector(llvm::seq(std::ssize(domain)))};
  int64_t elementBytes = 4;
  if (std::optional<Read> read = findLargestRead(op)) {
    elementBytes = std::max(getStorageBits(read->tensor.getType()) / 8, 1);
    SmallVector<uint64_t> distances = findDistances(*read);
    llvm::sort(split.order, [&](int64_t lhs, int64_t rhs) {
      return std::pair(distances[lhs], rhs) > std::pair(distances[rhs], lhs);
    });
  }
  llvm::erase_if(split.order, [&](int64_t dim) { return domain[dim] == 1; });

  double fullStrip = kStripBytes / static_cast<double>(elementBytes);
  split.innerDims = findInnerDims(op, split.order, fullStrip);
  // Kept dims within every reduced one number the rows that lie side by side.
  PointCount row;
  PointCount beside;
  PointCount apart;
  for (int64_t dim : llvm::reverse(split.order)) {
    if (isLongDim(op, split, dim))
      row.include(domain[dim]);
    else
      (row.isDynamic || row.known > 1 ? apart : beside).include(domain[dim]);
  }
  double strip =
      beside.isDynamic ? fullStrip : std::min(beside.known, fullStrip);
  double pointBytes = strip * static_cast<double>(elementBytes);
  // A `?` that counts rows may be 1. So long rows are split, and others not.
  double groups = apart.known * std::ceil(beside.known / strip);
  double groupBytes =
      row.known * (row.isDynamic ? kTypicalRowPoints : 1) * pointBytes;
  if (row.isDynamic && !apart.isDynamic)
    groupBytes = std::max(groupBytes, kTypicalOpBytes / groups);

  auto units = static_cast<double>(computeUnits);
  double idleShare = 1 - (groups / (kBusyGroups * units));
  bool areLong = groupBytes > (strip > 1 ? 4 : 1) * kMostHeldBytes;
  if (groupBytes * idleShare < kGroupBytesPerLaunch)
    return {.areLong = areLong};
  split.areColumns = strip > 1;
  double chunks = kWantedGroups * units / groups;
  // One work-group has to read a whole strip of each chunk's results.
  split.maxChunks = std::llround(
      split.areColumns ? std::min(chunks, kBusyGroups * units) : chunks);
  // A small op waits for its slowest work-group, so it takes all units it can.
  double chunkBytes = kLeastChunkBytes;
  if (!row.isDynamic && !apart.isDynamic && !beside.isDynamic)
    chunkBytes = std::clamp(groups * groupBytes / units, kLeastChunkBytes / 8,
                            chunkBytes);
  split.mostRecombinedPoints = std::llround(kMostRecombinedBytes / pointBytes);
  split.leastPoints = std::max<int64_t>(
      std::llround(chunkBytes / pointBytes),
      kLeastBytesPerPartial * countPartialBytes(op) / elementBytes);
  return {split, areLong};
}

SmallVector<Cut> cutRows(FusedOp op, const RowSplit &split,
                         ArrayRef<Size> domain, SizeBuilder &sizes) {
  ArrayRef<int64_t> shape = op.getIterationType().getShape();
  auto reduced = llvm::filter_to_vector(
      split.order, [&](int64_t dim) { return isLongDim(op, split, dim); });
  SmallVector<Cut> cuts;
  Size wanted = sizes.fold(split.maxChunks);
  // A cut adds up to two dims.
  int64_t maxCuts = (::gpuprim::kMaxRank - std::ssize(split.order)) / 2;
  for (auto [position, dim] : llvm::enumerate(reduced)) {
    PointCount inner;
    for (int64_t within : ArrayRef(reduced).drop_front(position + 1))
      inner.include(shape[within]);
    double blockPoints = static_cast<double>(split.leastPoints) / inner.known;
    auto block = static_cast<int64_t>(llvm::PowerOf2Ceil(
        inner.isDynamic ? 1 : std::llround(std::ceil(blockPoints))));
    if (isOneInteger(wanted) || std::ssize(cuts) >= maxCuts ||
        (ShapedType::isStatic(shape[dim]) && shape[dim] <= block))
      break;

    Size blocks = sizes.max(sizes.ceilDiv(domain[dim], block), 1);
    Size chunks = wanted;
    if (std::optional<int64_t> count = getConstantIntValue(wanted);
        count && ShapedType::isStatic(shape[dim]) && shape[dim] % block == 0)
      chunks = sizes.fold(findEvenChunks(shape[dim] / block, *count));
    Size steps = sizes.ceilDiv(blocks, chunks);
    Cut cut{dim, sizes.ceilDiv(blocks, steps), steps, block, {}};
    if (std::optional<int64_t> known = getConstantIntValue(steps)) {
      cut.block *= *known;
      cut.steps = sizes.fold(1);
    }
    // Under a `?`, a short dim would waste most of a block any number of times.
    bool isTrimmed = isa<Value>(wanted) && cut.block > 1 &&
                     ShapedType::isDynamic(shape[dim]);
    cut.rest =
        isTrimmed ? sizes.min(domain[dim], cut.block) : sizes.fold(cut.block);
    cuts.push_back(cut);
    if (!inner.isDynamic && blockPoints > 0.25)
      break;
    wanted = sizes.div(wanted, cut.chunks);
    if (isZeroInteger(wanted))
      break;
  }
  if (!cuts.empty())
    for (int64_t dim : split.innerDims)
      cuts.push_back({dim, domain[dim], sizes.fold(1), 1, sizes.fold(1)});
  return cuts;
}

} // namespace mlir::gpuprim
