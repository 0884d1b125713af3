// Merges fused ops with their producers. One backward sweep sorts the ops into
// groups, and then each group's body is written once, so time stays linear.
#include "FusedBuilder.h"
#include "MapComposer.h"

#include "gpuprim/Dialect/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

#include <deque>

namespace mlir::gpuprim {
#define GEN_PASS_DEF_FUSE
#include "gpuprim/Dialect/Transforms/Passes.h.inc"

namespace {

/// How often one op's body may be copied. Without a limit, a chain of ops that
/// each read their producer twice would grow exponentially.
constexpr size_t kMaxCopies = 4;

/// What a dynamic extent counts as when sizes are weighed.
constexpr double kTypicalExtent = 256;

/// A tensor's element, at a map from the index of a group's root.
using Read = std::pair<Value, AffineMap>;

/// One copy of an op's body. All maps are from the index of the group's root.
struct Copy {
  FusedOp op;
  /// Which of the op's elements it computes.
  AffineMap position;
  /// Of each input, then of each `index` op in the body.
  SmallVector<AffineMap> maps;
};

/// The ops that become one op, in the place of `root`.
struct Group {
  FusedOp root;
  /// Consumers before their producers.
  SmallVector<Copy, 1> copies;
  /// What it takes from memory, if it absorbs nothing more.
  DenseSet<Read> reads;
};

/// A group's need for an op's elements, at a map from the root's index.
using Demand = std::pair<Group *, AffineMap>;

double estimateBits(Value tensor) {
  RankedTensorType type = getTensorType(tensor);
  double bits = getStorageBits(type);
  for (int64_t extent : type.getShape())
    bits *= ShapedType::isDynamic(extent) ? kTypicalExtent
                                          : static_cast<double>(extent);
  return bits;
}

/// Whether only fused ops of the same block see the results, and only by
/// reading elements: not padding, gaps or trailers.
bool isOnlyRead(FusedOp op) {
  return llvm::all_of(op->getUses(), [&](OpOperand &use) {
    auto consumer = dyn_cast<FusedOp>(use.getOwner());
    return consumer && consumer->getBlock() == op->getBlock() &&
           use.getOperandNumber() < consumer.getInputs().size();
  });
}

SmallVector<AffineMap> getAllMaps(FusedOp op) {
  SmallVector<AffineMap> maps(op.getMaps().getAsValueRange<AffineMapAttr>());
  for (auto index : op.getBody()->getOps<IndexOp>())
    maps.push_back(index.getMap());
  return maps;
}

SmallVector<Read> getReads(Copy &copy) {
  SmallVector<Read> reads;
  for (auto [input, element, map] : llvm::zip(
           copy.op.getInputs(), copy.op.getBody()->getArguments(), copy.maps))
    if (!element.use_empty() && !getSplatValue(input))
      reads.emplace_back(input, map);
  return reads;
}

class Grouping {
public:
  Grouping(Block &block, size_t maxBuffers);

  /// Later roots come first.
  std::deque<Group> &getGroups() { return groups; }

private:
  void estimateInputBits(FusedOp op);
  bool isWorthCopying(FusedOp op, ArrayRef<Demand> needs) const;
  bool fitsBufferLimit(Group &group, MutableArrayRef<Copy> copies) const;
  LogicalResult absorb(FusedOp op, ArrayRef<Demand> needs);
  void add(Group &group, Copy copy);

  MapComposer composer;
  size_t maxBuffers;
  std::deque<Group> groups;
  DenseMap<Operation *, llvm::SmallSetVector<Demand, 2>> demands;
  /// What computing an op reads, given that its private producers join it.
  DenseMap<Operation *, double> inputBits;
};

Grouping::Grouping(Block &block, size_t maxBuffers)
    : composer(block), maxBuffers(maxBuffers) {
  SmallVector<FusedOp> ops(block.getOps<FusedOp>());
  for (FusedOp op : ops)
    estimateInputBits(op);
  for (FusedOp op : llvm::reverse(ops)) {
    auto needs = demands[op].takeVector();
    if (isOnlyRead(op) && isWorthCopying(op, needs) &&
        succeeded(absorb(op, needs)))
      continue;
    auto identity = AffineMap::getMultiDimIdentityMap(
        op.getIterationType().getRank(), op.getContext());
    add(groups.emplace_back(Group{op}), {op, identity, getAllMaps(op)});
  }
}

void Grouping::estimateInputBits(FusedOp op) {
  double bits = 0;
  for (Value input : op.getInputs())
    bits += input.hasOneUse() ? inputBits.lookup_or(input.getDefiningOp(),
                                                    estimateBits(input))
                              : estimateBits(input);
  inputBits[op] = bits;
}

bool Grouping::isWorthCopying(FusedOp op, ArrayRef<Demand> needs) const {
  if (needs.size() > kMaxCopies)
    return false;
  if (llvm::all_equal(llvm::make_first_range(needs)))
    return true;
  // Stored, it reads its inputs once, is written once, and is read each time.
  auto times = static_cast<double>(needs.size());
  double read = inputBits.lookup(op);
  return times * read <= read + ((times + 1) * estimateBits(op.getResult(0)));
}

bool Grouping::fitsBufferLimit(Group &group,
                               MutableArrayRef<Copy> copies) const {
  DenseSet<Read> added;
  size_t dropped = 0;
  for (Copy &copy : copies) {
    for (Value result : copy.op.getResults())
      dropped += group.reads.count({result, copy.position});
    for (const Read &read : getReads(copy))
      if (!group.reads.contains(read))
        added.insert(read);
  }
  return group.reads.size() - dropped + added.size() +
             group.root.getNumResults() <=
         maxBuffers;
}

/// Copies `op` into every group that needs it, or into none.
LogicalResult Grouping::absorb(FusedOp op, ArrayRef<Demand> needs) {
  llvm::SmallMapVector<Group *, SmallVector<Copy, 1>, 2> copies;
  for (auto [group, position] : needs) {
    Copy copy{op, position, getAllMaps(op)};
    for (AffineMap &map : copy.maps) {
      map = composer.compose(map, op, position, group->root);
      if (!map)
        return failure();
    }
    copies[group].push_back(std::move(copy));
  }
  for (auto &[group, added] : copies)
    if (!fitsBufferLimit(*group, added))
      return failure();
  for (auto &[group, added] : copies)
    for (Copy &copy : added)
      add(*group, std::move(copy));
  return success();
}

void Grouping::add(Group &group, Copy copy) {
  for (Value result : copy.op.getResults())
    group.reads.erase({result, copy.position});
  for (auto [input, map] : getReads(copy)) {
    group.reads.insert({input, map});
    if (auto producer = input.getDefiningOp<FusedOp>())
      demands[producer].insert({&group, map});
  }
  group.copies.push_back(std::move(copy));
}

/// Appends the body of `copy`, and records the elements that it yields.
void emitCopy(FusedBuilder &builder, Copy &copy,
              DenseMap<Read, Value> &computed) {
  Block *body = copy.op.getBody();
  IRMapping values;
  const AffineMap *map = copy.maps.begin();
  for (auto [input, element] :
       llvm::zip_equal(copy.op.getInputs(), body->getArguments())) {
    Value inlined = computed.lookup({input, *map});
    values.map(element, inlined ? inlined : builder.read(input, *map));
    ++map;
  }
  for (Operation &op : body->without_terminator()) {
    if (auto constant = dyn_cast<arith::ConstantOp>(op))
      values.map(constant.getResult(),
                 builder.getConstant(constant.getValue()));
    else if (auto index = dyn_cast<IndexOp>(builder.clone(op, values)))
      index.setMap(*map++);
  }
  for (auto [result, element] : llvm::zip_equal(
           copy.op.getResults(), body->getTerminator()->getOperands()))
    computed[{result, copy.position}] = values.lookup(element);
}

void emitGroup(Group &group) {
  FusedBuilder builder(group.root.getLoc());
  DenseMap<Read, Value> computed;
  for (Copy &copy : llvm::reverse(group.copies))
    emitCopy(builder, copy, computed);
  SmallVector<Value> elements;
  for (Value result : group.root.getResults())
    elements.push_back(
        computed.lookup({result, group.copies.front().position}));
  FusedOp fused = builder.finish(group.root, group.root.getOutputs(), elements);
  fused->setDiscardableAttrs(group.root->getDiscardableAttrDictionary());
  group.root->replaceAllUsesWith(fused);
}

struct FusePass : impl::FuseBase<FusePass> {
  using Base::Base;

  void runOnOperation() override {
    for (Block *block : getTensorBlocks(getOperation())) {
      bypassReshapes(*block);
      eraseDeadOps(*block);
      Grouping grouping(*block, maxBuffers);
      for (Group &group : llvm::reverse(grouping.getGroups()))
        emitGroup(group);
      eraseDeadOps(*block);
    }
  }
};

} // namespace
} // namespace mlir::gpuprim
