// Copies ops' bodies into one fused op, with maps and sets over its index.
#pragma once

#include "gpuprim/Dialect/Sizes/SizeBuilder.h"
#include "gpuprim/Dialect/Utils/FusedBuilder.h"

namespace mlir::gpuprim {

/// One copy of an op's body in another op, the root. Everything is over the
/// root's index.
struct BodyCopy {
  FusedOp op;
  /// Which of the op's elements it computes, and where the root needs them.
  AffineMap position;
  IntegerSet needed;
  /// The op's extents, if the root's make them up. Else they become symbols.
  SmallVector<AffineExpr, 0> extents;
  SmallVector<Read> inputs;
  /// The map or set of each `index` and `inside` op of the body. A set that
  /// always holds is null.
  SmallVector<Attribute> indexing;
};

/// The extents of the op's domain.
SmallVector<Size> getDomainSizes(FusedOp op, const SizeTable &shapes);

/// Whether each element of the renaming's result is one of its operand.
bool onlyRenumbers(Operation *renaming);

class MapComposer {
public:
  MapComposer(RankedTensorType space, ArrayRef<Size> extents,
              ArrayRef<int64_t> over, const SizeTable &shapes)
      : space(space), extents(extents), over(over), shapes(&shapes) {}
  MapComposer(FusedOp root, const SizeTable &shapes)
      : MapComposer(root.getIterationType(), getDomainSizes(root, shapes),
                    root.getReducedDims(), shapes) {}

  AffineMap getIdentity() const;

  /// A copy of `op` that computes its elements at `position`, where `needed`.
  BodyCopy copy(FusedOp op, AffineMap position, IntegerSet needed = {});

  /// A copy of `op`, each of whose dims counts through some of the root's.
  BodyCopy copy(FusedOp op, const DimGroups &dims);

  /// The same elements in the fused result that renamings in `block` made the
  /// tensor from. That is `read` itself if there is none, if the renamings do
  /// more than renumber, or if it has keys.
  Read findOrigin(const Read &read, Block *block);

  /// The values of the symbols that follow the root's extents.
  ArrayRef<Value> getSymbols() const { return symbols; }

  /// A constant, an extent of the root's, or a new symbol.
  AffineExpr getSizeExpr(OpFoldResult size);

private:
  SmallVector<AffineExpr> substitute(ArrayRef<AffineExpr> exprs,
                                     const BodyCopy &copy);
  AffineExpr getExtentExpr(int64_t dim) const;
  AffineExpr countThrough(ArrayRef<int64_t> dims) const;
  AffineExpr cancelDivisions(AffineExpr index) const;
  AffineMap makeMap(ArrayRef<AffineExpr> index) const;
  AffineMap compose(AffineMap map, const BodyCopy &copy);
  IntegerSet compose(IntegerSet set, const BodyCopy &copy, IntegerSet within);
  IntegerSet excludeEmptyRows(const Read &read, const BodyCopy &copy);
  void composeAll(BodyCopy &copy);
  SmallVector<AffineExpr> getSourceIndex(Operation *renaming,
                                         ArrayRef<AffineExpr> index);

  RankedTensorType space;
  SmallVector<Size, 4> extents;
  SmallVector<int64_t, 2> over;
  const SizeTable *shapes;
  SmallVector<Value> symbols;
};

/// `map`, with the constant 0 for each of `dims`.
AffineMap clearResults(AffineMap map, ArrayRef<int64_t> dims);

/// Whether the copy's indices would be too costly to evaluate for each element.
bool hasLongIndices(const BodyCopy &copy);

/// Whether an op of a body may fault for some operands.
bool mayFault(Operation &op);

/// Writes the body of one fused op from copies of the bodies of several.
class BodyEmitter {
public:
  BodyEmitter(Location loc, const MapComposer &composer)
      : builder(loc), composer(composer) {}

  /// For an op that stores something other than what the copies yield.
  FusedBuilder &getBuilder() { return builder; }

  /// Has `gather` compute its element with `table`, a copy at the gather's map.
  void computeTable(Operation *gather, BodyCopy table) {
    tables.try_emplace(gather, std::move(table));
  }

  /// Appends a copy, and returns what it yields. `elements` has an entry for
  /// each input. Those that are null are read from memory, and filled in unless
  /// they are gathered.
  SmallVector<Value> emit(const BodyCopy &copy,
                          MutableArrayRef<Value> elements);

  /// Replaces `results` by those of a new op before `anchor`, which stores
  /// `elements`.
  FusedOp replace(ArrayRef<OpResult> results, ValueRange elements,
                  const Iteration &iteration, Operation *anchor);

private:
  Value emitGather(GatherOp op, const Read &read, const IRMapping &values);
  void emitGuarded(Operation &op, IRMapping &values, IntegerSet needed);
  void noteCheck(Operation &check, const BodyCopy &copy,
                 const IRMapping &values);

  FusedBuilder builder;
  const MapComposer &composer;
  DenseMap<Operation *, BodyCopy> tables;
  SmallVector<Location> sources;
  /// By checked value: the dims that every copy which checks it runs along.
  DenseMap<Value, uint64_t> checkedDims;
};

} // namespace mlir::gpuprim
