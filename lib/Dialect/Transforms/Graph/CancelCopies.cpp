// Replaces each fused op that leaves every byte where it is by a renaming.
#include "HostMemory.h"
#include "Packing.h"
#include "Steps.h"

#include "gpuprim/Dialect/IR/AffineIndex.h"
#include "gpuprim/Dialect/IR/PrimitiveOps.h"
#include "gpuprim/Dialect/IR/Signature.h"
#include "gpuprim/Dialect/Sizes/SizeBuilder.h"
#include "gpuprim/Dialect/Utils/FusedBuilder.h"
#include "gpuprim/Dialect/Utils/HostBuffers.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"

namespace mlir::gpuprim {

bool isPlainCopy(FusedOp op) {
  return op.isPointwise() && op.getBody()->getOps<cf::AssertOp>().empty() &&
         op.getInputs().size() == 1 && op.getNumResults() == 1 &&
         !op.getSet(0) && op.getSymbols().empty() && !getWindow(op) &&
         op.getBody()->getTerminator()->getOperand(0) ==
             op.getBody()->getArgument(0);
}

namespace {

/// For a copy between types that `holdSameElements`.
bool keepsAddresses(FusedOp copy) {
  RankedTensorType space = copy.getIterationType();
  auto identity =
      AffineMap::getMultiDimIdentityMap(space.getRank(), copy.getContext());
  AffineExpr shift = getElementOffset(getTensorType(copy.getInputs()[0]),
                                      copy.getMap(0).getResults()) -
                     getElementOffset(space, identity.getResults());
  return toIndexExpr(shift, makeDomain(space.getShape())) == 0;
}

Value emitReshape(ImplicitLocOpBuilder &builder, Value source,
                  RankedTensorType type) {
  RankedTensorType from = getTensorType(source);
  if (from == type)
    return source;
  if (from.getEncoding() || type.getEncoding())
    return BitcastOp::create(builder, type, source);
  auto groups = getReassociationIndicesForReshape(from, type);
  if (!groups)
    return emitReshape(
        builder,
        emitReshape(builder, source, type.clone({type.getNumElements()})),
        type);
  if (from.getRank() > type.getRank())
    return tensor::CollapseShapeOp::create(builder, type, source, *groups);
  return tensor::ExpandShapeOp::create(builder, type, source, *groups);
}

bool isParameterWith(Value tensor, StringRef attribute) {
  return isParameter(tensor) &&
         cast<func::FuncOp>(tensor.getParentBlock()->getParentOp())
             .getArgAttr(cast<BlockArgument>(tensor).getArgNumber(), attribute);
}

/// The import ties arguments that are only writable, so those do not count.
bool isGivenUp(Value parameter) {
  return isParameterWith(parameter, tiedAttrName) &&
         !isParameterWith(
             parameter, bufferization::BufferizationDialect::kWritableAttrName);
}

/// Whether one of our insertions or scatters goes into `tensor`.
bool isUpdated(Value tensor) {
  for (SmallVector<Value> names{tensor}; !names.empty();) {
    for (OpOperand &use : names.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (isRenaming(user))
        names.push_back(user->getResult(0));
      else if (auto writer = dyn_cast<DestinationStyleOpInterface>(user);
               writer && writer.isDpsInit(&use) && isKernelOp(user))
        return true;
    }
  }
  return false;
}

/// Whether `block` may hand out the bytes of `tensor`: it plainly made them, or
/// they are a tied argument's.
bool isDisposable(Value tensor, Block &block, const Origins &origins) {
  auto writer = tensor.getDefiningOp<DestinationStyleOpInterface>();
  if (writer && !isKernelOp(writer))
    tensor =
        origins.find(writer.getTiedOpOperand(cast<OpResult>(tensor))->get());
  if (tensor.getParentBlock() != &block)
    return false;
  if (Operation *producer = tensor.getDefiningOp())
    return isa<tensor::EmptyOp>(producer) || isKernelOp(producer);
  return isParameterWith(tensor, tiedAttrName);
}

class CopyCanceller {
public:
  CopyCanceller(Block &block, bool writableArguments)
      : block(block), writableArguments(writableArguments),
        shapes(SizeBuilder::computeExtents(block)), origins(block),
        memory(block) {
    if (block.mightHaveTerminator())
      for (Value value : block.back().getOperands())
        returned.insert(origins.find(value));
    for (Operation &op : llvm::reverse(block))
      if (auto copy = dyn_cast<FusedOp>(op);
          copy ? isPlainCopy(copy) : isTensorView(&op))
        noteLastRead(op);
  }

  void visit(Operation &op) {
    if (isRenaming(&op)) {
      origins.note(op.getResult(0), op.getOperand(0));
      if (copies.contains(op.getOperand(0)))
        copies.insert(op.getResult(0));
    }
    noteResultsInArguments(op);
    auto copy = dyn_cast<FusedOp>(op);
    if (!copy || !isPlainCopy(copy) ||
        (memory.isReadBy(copy) &&
         writesBeforeLastRead.at(copy) != memory.countWritesBefore(copy)))
      return;
    Value result = copy.getResult(0);
    Value origin = origins.find(copy.getInputs()[0]);
    // Such a copy is how a program keeps an update out of its argument.
    if (mayLieInArgument(origin) && isUpdated(result))
      return;
    // Two results need a buffer each, and one kernel can fill both.
    if (returned.contains(result) && returned.contains(origin) &&
        origin.getDefiningOp<FusedOp>())
      return;
    Value renamed = rename(copy);
    if (!renamed)
      return;
    if (returned.contains(result))
      returned.insert(origin);
    origins.note(result, origin);
    copies.insert(result);
    replacements.emplace_back(result, renamed);
  }

  /// Whoever takes the bytes of a copy may count on having them alone. A
  /// `bitcast` to the same type costs nothing here, and has them copied where
  /// buffers are given out.
  void markTakenCopies() {
    if (copies.empty())
      return;
    DenseSet<Value> taken;
    SmallVector<OpOperand *> ofCopies;
    for (OpOperand *use : findTakingUses(block, origins)) {
      if (copies.contains(use->get()))
        ofCopies.push_back(use);
      else
        taken.insert(origins.find(use->get()));
    }
    for (OpOperand *use : ofCopies) {
      Value copy = use->get();
      Value origin = origins.find(copy);
      if (taken.insert(origin).second && isDisposable(origin, block, origins) &&
          !mayLieInArgument(origin))
        continue;
      Operation *user = block.findAncestorOpInBlock(*use->getOwner());
      OpBuilder builder(user ? user : &block.back());
      use->set(BitcastOp::create(builder, copy.getLoc(), copy.getType(), copy));
    }
  }

  /// Waits until the end, since `shapes` knows only the old tensors.
  void replaceCopies() {
    DenseMap<Value, Value> replaced;
    for (auto [result, renamed] : replacements) {
      Value current = replaced.lookup_or(renamed, renamed);
      result.replaceAllUsesWith(current);
      replaced[result] = current;
    }
  }

private:
  /// In one whose contents the caller may still look at.
  bool mayLieInArgument(Value origin) const {
    if (!writableArguments)
      return false;
    if (isParameter(origin))
      return isWritableParameter(origin) && !isGivenUp(origin);
    Operation *op = origin.getDefiningOp();
    if (op && op->getBlock() == &block)
      return inArguments.contains(origin);
    // Other blocks were not examined.
    return !op || isScattered(origin) || !(isa<FusedOp>(op) || isAuxiliary(op));
  }

  void noteResultsInArguments(Operation &op) {
    auto writer = dyn_cast<DestinationStyleOpInterface>(op);
    for (OpResult result : op.getResults())
      if (writer ? mayLieInArgument(
                       origins.find(writer.getTiedOpOperand(result)->get()))
                 : isa<RegionBranchOpInterface>(op))
        inArguments.insert(result);
  }

  /// For an op whose result may become another name of its operand.
  void noteLastRead(Operation &op) {
    int writes = memory.countWritesBefore(&op);
    for (OpOperand &use : op.getUses()) {
      Operation *user = block.findAncestorOpInBlock(*use.getOwner());
      if (!user) {
        writes = INT_MAX;
        break;
      }
      // A user may write and then read. One that takes the bytes gets a copy.
      bool mayWriteFirst =
          memory.mayBeWrittenBy(user) &&
          (isTensorView(use.getOwner()) || !mayTakeBuffer(use, symbols) ||
           isa<FusedOp, bufferization::DeallocTensorOp,
               bufferization::MaterializeInDestinationOp>(use.getOwner()));
      writes = std::max({writes, writesBeforeLastRead.lookup(user),
                         memory.countWritesBefore(user) + mayWriteFirst});
    }
    writesBeforeLastRead[&op] = writes;
  }

  Value rename(FusedOp copy) const {
    ImplicitLocOpBuilder builder(copy.getLoc(), copy);
    Value source = copy.getInputs()[0];
    RankedTensorType from = getTensorType(source);
    RankedTensorType type = copy.getIterationType();
    if (holdSameElements(from, type))
      return keepsAddresses(copy) ? emitReshape(builder, source, type)
                                  : Value();
    if (!copy.getMap(0).isIdentity() ||
        from.getElementType() != type.getElementType() ||
        from.getEncoding() != type.getEncoding() ||
        !shapes.haveSameShape(source, copy.getResult(0)) ||
        !hasOnlyKnownBytes(source))
      return {};
    if (from == type)
      return source;
    return type.getEncoding() ||
                   !tensor::CastOp::areCastCompatible({from}, {type})
               ? Value()
               : tensor::CastOp::create(builder, type, source);
  }

  /// A copy zeroes padding and fills trailers, as a fused producer already has.
  static bool hasOnlyKnownBytes(Value tensor) {
    RankedTensorType type = getTensorType(tensor);
    Layout layout = getLayout(type);
    return layout == Layout{.order = layout.order} ||
           (tensor.getDefiningOp<FusedOp>() &&
            !layout.mayHaveGaps(type.getShape()));
  }

  Block &block;
  bool writableArguments;
  SizeTable shapes;
  Origins origins;
  HostMemory memory;
  SymbolTableCollection symbols;
  DenseMap<Operation *, int> writesBeforeLastRead;
  DenseSet<Value> returned;
  DenseSet<Value> inArguments;
  SmallVector<std::pair<Value, Value>> replacements;
  /// The results of the copies that go, and their renamings.
  DenseSet<Value> copies;
};

} // namespace

void cancelCopies(Block &block, bool writableArguments) {
  CopyCanceller canceller(block, writableArguments);
  for (Operation &op : block)
    canceller.visit(op);
  canceller.markTakenCopies();
  canceller.replaceCopies();
  eraseDeadOps(block);
}

} // namespace mlir::gpuprim
