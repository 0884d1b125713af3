// Walks each block once, and ends a run at the first op that has to follow it.
#include "Runs.h"

#include "Chains.h"
#include "Encoded.h"
#include "Memrefs.h"

#include "gpuprim/Dialect/IR/PrimitiveOps.h"
#include "gpuprim/Dialect/Transforms/OwnOps.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::gpuprim {

namespace {

using bufferization::MaterializeInDestinationOp;

bool isReadOutsideKernels(Operation *op) {
  return anyUseThrough(
      op->getResult(0),
      [](Operation *user) { return isRenaming(user) && !isFreeOp(user); },
      [](OpOperand &use) {
        return !isFreeOp(use.getOwner()) && !isLaunched(use.getOwner());
      });
}

/// Ops that launch nothing are cloned into each run that reads them. But the
/// host can get the value of one of ours only as the result of a run.
bool needsRun(Operation *op) {
  if (isLaunched(op))
    return true;
  bool makesEncoded = isa<arith::ConstantOp, tensor::EmptyOp>(op) &&
                      isEncoded(op->getResult(0).getType());
  return (isFreeOp(op) || makesEncoded) && isReadOutsideKernels(op);
}

/// The strided memref that `op` stores a tensor in, or null.
Value getDestinationMemref(Operation *op) {
  auto store = dyn_cast<MaterializeInDestinationOp>(op);
  auto type = store ? dyn_cast<MemRefType>(store.getDest().getType()) : nullptr;
  return type && type.isStrided() ? store.getDest() : Value();
}

/// A memref that a run reads or writes.
struct Access {
  Value memref;
  /// False if it is read as a tensor, which the host may or may not put there.
  bool isDirect = true;
};

class AccessSet {
public:
  void insert(Access access) {
    for (MemoryOrigin origin : getOrigins(access.memref))
      byOrigin[origin].push_back(access);
  }

  bool overlaps(Value memref) const { return conflictsWith({memref, false}); }

  /// A function can order the direct accesses to one memref, but no others.
  bool conflictsWith(Access access) const {
    auto conflicts = [&](Access each) {
      return each.memref == access.memref
                 ? !each.isDirect || !access.isDirect
                 : mayOverlap(each.memref, access.memref);
    };
    return llvm::any_of(getOrigins(access.memref), [&](MemoryOrigin origin) {
      auto found = byOrigin.find(origin);
      return found != byOrigin.end() && llvm::any_of(found->second, conflicts);
    });
  }

private:
  DenseMap<MemoryOrigin, SmallVector<Access>> byOrigin;
};

/// The memref that kernels would read `tensor` from. A copy, made before any
/// launch, is in nobody's way.
std::optional<Access> findReadInPlace(Value tensor, bool deviceBuffers) {
  if (Value memref = getBackingMemref(tensor))
    return isUsableInPlace(memref, deviceBuffers)
               ? std::optional(Access{memref})
               : std::nullopt;
  Value memref = deviceBuffers ? getDestinationOf(tensor) : nullptr;
  return memref ? std::optional(Access{memref, false}) : std::nullopt;
}

/// A run that may still grow.
struct OpenRun {
  void noteUsers(Operation *op) {
    for (Operation *user : op->getUsers())
      dependents.insert(op->getBlock()->findAncestorOpInBlock(*user));
  }

  /// Whether the run's ops may take effect after `op`, which is the host's.
  bool canPass(Operation *op) const {
    if (dependents.contains(op) || op->mightHaveTrait<OpTrait::IsTerminator>())
      return false;
    if (auto load = dyn_cast<bufferization::ToTensorOp>(op))
      return !written.overlaps(load.getBuffer());
    return isMemoryEffectFree(op) || isa<cf::AssertOp>(op) ||
           hasSingleEffect<MemoryEffects::Allocate>(op);
  }

  bool canTake(ArrayRef<Access> sources, Value destination) const {
    if (destination &&
        (written.overlaps(destination) || read.conflictsWith({destination})))
      return false;
    return llvm::none_of(
        sources, [&](Access source) { return written.conflictsWith(source); });
  }

  Run run;
  /// The renamings since its last op.
  SmallVector<Operation *> trailing;
  DenseSet<Operation *> dependents;
  AccessSet read;
  AccessSet written;
};

} // namespace

Runs::Runs(ModuleOp module, bool deviceBuffers) : deviceBuffers(deviceBuffers) {
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isLaunched(op) ||
        (op != module && op->hasTrait<OpTrait::SymbolTable>()))
      return WalkResult::skip();
    for (Region &region : op->getRegions())
      for (Block &block : region)
        split(block);
    return WalkResult::advance();
  });
}

void Runs::split(Block &block) {
  OpenRun open;
  auto close = [&] {
    if (!open.run.ops.empty())
      runs.push_back(std::exchange(open, {}).run);
  };
  // The host stores its own tensors, and those that it has been handed already.
  auto takesStore = [&](Operation *op, Value destination) {
    return open.dependents.contains(op) ||
           (isUsableInPlace(destination, deviceBuffers) &&
            indices.contains(getSource(op->getOperand(0)).getDefiningOp()));
  };
  auto add = [&](Operation *op, Value destination) {
    SmallVector<Access> sources;
    for (Value operand : op->getOperands())
      if (std::optional<Access> source =
              isa<TensorType>(operand.getType())
                  ? findReadInPlace(getSource(operand), deviceBuffers)
                  : std::nullopt)
        sources.push_back(*source);
    if (!open.canTake(sources, destination))
      close();
    for (Access source : sources)
      open.read.insert(source);
    if (destination)
      open.written.insert({destination});
    indices[op] = runs.size();
    open.run.ops.push_back(op);
    open.run.renamings.append(std::exchange(open.trailing, {}));
    open.noteUsers(op);
  };

  for (Operation &op : block) {
    Value destination = getDestinationMemref(&op);
    if (destination ? takesStore(&op, destination) : needsRun(&op)) {
      add(&op, destination);
      continue;
    }
    if (isRenaming(&op))
      shortcuts[&op] = shortcuts.lookup_or(op.getOperand(0).getDefiningOp(),
                                           op.getOperand(0));
    if (isRenaming(&op) && open.dependents.contains(&op)) {
      open.trailing.push_back(&op);
      open.noteUsers(&op);
    } else if (!open.run.ops.empty() && !open.canPass(&op)) {
      close();
    }
  }
  close();
}

const Run *Runs::find(Operation *op) const {
  auto found = indices.find(op);
  return found == indices.end() ? nullptr : &runs[found->second];
}

Value Runs::getSource(Value tensor) const {
  for (Operation *op = tensor.getDefiningOp();
       op && isRenaming(op) && !indices.contains(op);
       op = tensor.getDefiningOp())
    tensor = shortcuts.lookup_or(op, op->getOperand(0));
  return tensor;
}

SmallVector<Operation *> Runs::getOutsideUsers(Value tensor) const {
  const Run *own = find(tensor.getDefiningOp());
  SmallVector<Operation *> outside;
  SmallVector<Operation *> pending(tensor.getUsers());
  while (!pending.empty()) {
    Operation *user = pending.pop_back_val();
    const Run *run = find(user);
    if (!run && isRenaming(user))
      llvm::append_range(pending, user->getUsers());
    else if (run != own)
      outside.push_back(user);
  }
  return outside;
}

bool Runs::staysOnDevice(Value tensor) const {
  auto [known, isNew] = onDevice.try_emplace(tensor);
  if (isNew && find(tensor.getDefiningOp()))
    known->second = llvm::all_of(getOutsideUsers(tensor), [&](Operation *user) {
      return find(user) &&
             tensor.getParentBlock()->findAncestorOpInBlock(*user);
    });
  return known->second;
}

} // namespace mlir::gpuprim
