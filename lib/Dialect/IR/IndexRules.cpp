// Checks affine expressions by interval arithmetic. Unlike an IndexExpr, that
// takes linear time, which a verifier needs.
#include "gpuprim/Dialect/IR/IndexRules.h"

#include "gpuprim/Dialect/IR/FusedOps.h"
#include "gpuprim/Layout/IndexExpr.h"
#include "gpuprim/Support/Checked.h"

#include <algorithm>
#include <numeric>

namespace mlir::gpuprim {

namespace {

using ::gpuprim::makeError;
using ::gpuprim::Range;

/// A range for each dim.
using Box = SmallVector<Range, 6>;

int64_t countNodesWithin(AffineExpr expr, int64_t depthLeft) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return 1;
  constexpr int64_t tooMany = kMaxIndexNodes + 1;
  int64_t lhs = depthLeft > 0 ? countNodesWithin(binary.getLHS(), depthLeft - 1)
                              : tooMany;
  if (lhs >= tooMany)
    return tooMany;
  int64_t rhs = countNodesWithin(binary.getRHS(), depthLeft - 1);
  return std::min(tooMany, expr.getKind() == AffineExprKind::Mul
                               ? (lhs * rhs) + 2
                               : lhs + rhs + 1);
}

/// The hull of `combine` at the ends of both ranges. Null if it is too wide.
template <typename Combine>
std::optional<Range> combineEnds(Range lhs, Range rhs, Combine combine) {
  auto [low, high] = std::minmax<__int128_t>(
      {combine(lhs.low, rhs.low), combine(lhs.low, rhs.high),
       combine(lhs.high, rhs.low), combine(lhs.high, rhs.high)});
  if (low <= -Range::unbounded || high >= Range::unbounded)
    return std::nullopt;
  return Range{static_cast<int64_t>(low), static_cast<int64_t>(high)};
}

std::optional<Range> combineRanges(AffineExprKind kind, Range lhs, Range rhs) {
  if (kind == AffineExprKind::Add)
    return combineEnds(lhs, rhs, std::plus<__int128_t>());
  if (kind == AffineExprKind::Mul)
    return combineEnds(lhs, rhs, std::multiplies<__int128_t>());
  // A divisor holds no dim. Only a made-up symbol can leave it below 1.
  int64_t divisor = std::max<int64_t>(rhs.high, 1);
  if (kind == AffineExprKind::CeilDiv)
    return Range{::gpuprim::ceilDiv(lhs.low, divisor),
                 ::gpuprim::ceilDiv(lhs.high, divisor)};
  Range quotient{::gpuprim::floorDiv(lhs.low, divisor),
                 ::gpuprim::floorDiv(lhs.high, divisor)};
  if (kind == AffineExprKind::FloorDiv)
    return quotient;
  if (quotient.low != quotient.high)
    return Range{0, divisor - 1};
  return Range{llvm::mod(lhs.low, divisor), llvm::mod(lhs.high, divisor)};
}

/// Bounds `expr` on `box`, exactly if that is a point. Null if a part of it may
/// overflow. A symbol that `space` does not fix counts as 1.
std::optional<Range> boundOnBox(AffineExpr expr, ArrayRef<Range> box,
                                ArrayRef<int64_t> space) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return box[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr)) {
    size_t position = symbol.getPosition();
    int64_t value =
        position < space.size() ? std::max<int64_t>(space[position], 1) : 1;
    return Range{value, value};
  }
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return combineRanges(AffineExprKind::Add,
                         {constant.getValue(), constant.getValue()}, {0, 0});
  auto binary = cast<AffineBinaryOpExpr>(expr);
  std::optional<Range> lhs = boundOnBox(binary.getLHS(), box, space);
  std::optional<Range> rhs = boundOnBox(binary.getRHS(), box, space);
  return lhs && rhs ? combineRanges(expr.getKind(), *lhs, *rhs) : std::nullopt;
}

/// A `?` counts as 2, the least extent at which its index matters.
Box getWholeBox(ArrayRef<int64_t> space) {
  return llvm::map_to_vector<6>(space, [](int64_t extent) {
    return Range{0, extent > 0 ? extent - 1 : 1};
  });
}

/// An extent of 0 stays a symbol, since nothing is computed for it.
AffineMap withKnownExtents(AffineMap map, ArrayRef<int64_t> space) {
  SmallVector<AffineExpr> extents;
  for (auto [dim, extent] : llvm::enumerate(space))
    extents.push_back(extent > 0
                          ? getAffineConstantExpr(extent, map.getContext())
                          : getAffineSymbolExpr(dim, map.getContext()));
  return map.replaceDimsAndSymbols({}, extents, map.getNumDims(),
                                   map.getNumSymbols());
}

bool usesSymbolOperand(AffineExpr expr, size_t rank) {
  bool found = false;
  expr.walk([&](AffineExpr part) {
    auto symbol = dyn_cast<AffineSymbolExpr>(part);
    found |= symbol && symbol.getPosition() >= rank;
  });
  return found;
}

bool mayHoldOnBox(IntegerSet set, const Box &box, ArrayRef<int64_t> space) {
  return !set || llvm::all_of(llvm::seq(set.getNumConstraints()), [&](auto i) {
    std::optional<Range> range = boundOnBox(set.getConstraint(i), box, space);
    return range && range->high >= 0 && (!set.isEq(i) || range->low <= 0);
  });
}

} // namespace

int64_t countIndexNodes(AffineExpr expr) {
  return countNodesWithin(expr, kMaxIndexNodes);
}

::gpuprim::Status checkIndexMap(AffineMap map, ArrayRef<int64_t> space) {
  if (map.getNumResults() > kMaxIndexNodes)
    return makeError("a set has at most ", kMaxIndexNodes,
                     " constraints, but this one has ", map.getNumResults());
  Box whole = getWholeBox(space);
  for (AffineExpr expr : map.getResults()) {
    if (countIndexNodes(expr) > kMaxIndexNodes)
      return makeError("an index has at most ", kMaxIndexNodes,
                       " operators and operands once its products are "
                       "multiplied out");
    if (!boundOnBox(expr, whole, space))
      return makeError("an index overflows: its parts must stay below 2^62");
  }
  if (hasNonPositiveDivisor(withKnownExtents(map, space)))
    return makeError("divisors must be positive");
  return {};
}

std::optional<int64_t> findIndexOutside(AffineExpr expr, int64_t extent,
                                        IntegerSet set,
                                        ArrayRef<int64_t> space) {
  auto isUnknown = [&](AffineExpr each) {
    return usesSymbolOperand(each, space.size());
  };
  if (llvm::any_of(space, [](int64_t size) { return size <= 0; }) ||
      isUnknown(expr) || (set && llvm::any_of(set.getConstraints(), isUnknown)))
    return std::nullopt;

  auto used = llvm::filter_to_vector(llvm::seq(space.size()), [&](size_t dim) {
    return expr.isFunctionOfDim(dim) ||
           (set && getConstraintMap(set).isFunctionOfDim(dim));
  });
  // Halves each box that may hold such an index. The last corner comes first,
  // since a wrong shape or shift shows there.
  SmallVector<Box> boxes{getWholeBox(space)};
  constexpr int maxBoxes = 256;
  for (int step = 0; step < maxBoxes && !boxes.empty(); ++step) {
    Box box = boxes.pop_back_val();
    std::optional<Range> range = boundOnBox(expr, box, space);
    if (!range || (range->low >= 0 && range->high < extent) ||
        !mayHoldOnBox(set, box, space))
      continue;
    const auto *dim =
        llvm::find_if(used, [&](size_t i) { return box[i].low < box[i].high; });
    if (dim == used.end())
      return range->low;
    Range *wide = &box[*dim];
    Range halved = *wide;
    wide->high = std::midpoint(halved.low, halved.high);
    boxes.push_back(box);
    *wide = {wide->high + 1, halved.high};
    boxes.push_back(box);
  }
  return std::nullopt;
}

} // namespace mlir::gpuprim
