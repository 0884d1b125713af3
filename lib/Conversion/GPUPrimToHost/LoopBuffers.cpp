// Finds the tensors that `scf.for` and `scf.while` carry out of a run.
#include "LoopBuffers.h"

#include "Chains.h"

#include "gpuprim/Dialect/IR/TensorTypes.h"
#include "gpuprim/Dialect/Transforms/OwnOps.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

namespace mlir::gpuprim {

namespace {

/// Whether `body` receives `tensor`, or sees it from outside.
bool comesInto(Block &body, Value tensor) {
  return tensor.getParentRegion()->isProperAncestor(body.getParent()) ||
         (isa<BlockArgument>(tensor) && tensor.getParentBlock() == &body);
}

/// The tensors in whose buffers a yielded one may lie.
class BufferSources {
public:
  /// Looks no further than runs, and what comes into the loop's `body`.
  BufferSources(Value tensor, Block &body, const Runs &runs,
                SymbolTableCollection &symbols)
      : symbols(symbols) {
    reached.insert(runs.getSource(tensor));
    // Following one adds others.
    for (size_t next = 0; next != reached.size();) {
      Value each = reached[next++];
      SmallVector<Value> donors;
      if (!runs.find(each.getDefiningOp()) && !comesInto(body, each))
        donors = getDonors(each);
      if (donors.empty())
        ends.push_back(each);
      for (Value donor : donors)
        reached.insert(runs.getSource(donor));
    }
  }

  ArrayRef<Value> get() const { return ends; }

private:
  /// The values whose buffer `tensor` may take over.
  SmallVector<Value> getDonors(Value tensor) {
    auto result = dyn_cast<OpResult>(tensor);
    if (auto writer = tensor.getDefiningOp<DestinationStyleOpInterface>())
      return {writer.getTiedOpOperand(result)->get()};
    if (auto call = tensor.getDefiningOp<func::CallOp>())
      return getReturned(call, result.getResultNumber());
    if (!isParameter(tensor))
      return getForwarded(tensor);
    return llvm::map_to_vector(
        calls[tensor.getParentBlock()->getParentOp()], [&](func::CallOp call) {
          return call.getOperand(cast<BlockArgument>(tensor).getArgNumber());
        });
  }

  SmallVector<Value> getReturned(func::CallOp call, unsigned index) {
    auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    if (!callee || callee.isExternal())
      return {};
    calls[callee].push_back(call);
    SmallVector<Value> values;
    for (func::ReturnOp exit : callee.getOps<func::ReturnOp>())
      values.push_back(exit.getOperand(index));
    // These were followed before this call was known.
    for (auto [parameter, operand] :
         llvm::zip_equal(callee.getArguments(), call.getOperands()))
      if (reached.contains(parameter))
        values.push_back(operand);
    return values;
  }

  SymbolTableCollection &symbols;
  SetVector<Value> reached;
  SmallVector<Value> ends;
  /// By callee, those that were passed through.
  DenseMap<Operation *, SmallVector<func::CallOp>> calls;
};

bool haveSameShape(Value lhs, Value rhs) {
  RankedTensorType type = getTensorType(lhs);
  return llvm::all_of(llvm::seq(type.getRank()), [&](int64_t dim) {
    return !type.isDynamicDim(dim) ||
           ValueBoundsConstraintSet::areEqual({lhs, dim}, {rhs, dim})
               .value_or(false);
  });
}

/// A block of a loop, with the tensors that come in and those that go out.
struct Iteration {
  /// A body's first argument may be the induction variable, and a terminator's
  /// first operand the condition.
  Iteration(Block &body, size_t arguments, size_t operands)
      : carried(body.getArguments().drop_front(arguments)),
        yielded(body.getTerminator()->getOpOperands().drop_front(operands)) {}

  ValueRange carried;
  MutableArrayRef<OpOperand> yielded;
};

/// The yielded tensors to copy, each with the one whose buffer it goes to.
using Copies = SmallVector<std::pair<OpOperand *, Value>>;

/// Whether a loop, with its copies, yields the buffers that it received. The
/// worst comes last.
enum class Keeps : uint8_t { Yes, Unknown, No };

/// Whether the host's bufferization may know `tensor` to be one of its op's
/// operands, though we do not.
bool isOpaque(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  return op && !isa<func::CallOp>(op) &&
         llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>);
}

Keeps findCopies(Iteration iteration, const Runs &runs,
                 SymbolTableCollection &symbols, Copies &copies) {
  Keeps verdict = Keeps::Yes;
  for (auto [index, use] : llvm::enumerate(iteration.yielded)) {
    Value tensor = use.get();
    if (!isa<TensorType>(tensor.getType()))
      continue;
    if (index >= iteration.carried.size())
      return Keeps::No;
    Value incoming = iteration.carried[index];
    Block &body = *incoming.getParentBlock();
    BufferSources sources(tensor, body, runs, symbols);
    bool comesFromRun = false;
    for (Value source : sources.get()) {
      if (source == incoming)
        continue;
      if (comesInto(body, source))
        return Keeps::No;
      if (runs.find(source.getDefiningOp()))
        comesFromRun = true;
      else if (isOpaque(source))
        verdict = Keeps::Unknown;
      else
        return Keeps::No;
    }
    if (comesFromRun && isa<RankedTensorType>(tensor.getType()) &&
        tensor.getType() == incoming.getType() &&
        haveSameShape(tensor, incoming))
      copies.emplace_back(&use, incoming);
    else if (comesFromRun)
      return Keeps::No;
  }
  return verdict;
}

SmallVector<Iteration, 2> getIterations(Operation *op) {
  if (auto counted = dyn_cast<scf::ForOp>(op))
    return {{*counted.getBody(), 1, 0}};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {{*loop.getBeforeBody(), 0, 1}, {*loop.getAfterBody(), 0, 0}};
  return {};
}

} // namespace

void keepLoopBuffers(ModuleOp module, const Runs &runs) {
  SymbolTableCollection symbols;
  Copies all;
  WalkResult walk = module.walk([&](Operation *op) {
    Copies copies;
    Keeps verdict = Keeps::Yes;
    for (Iteration iteration : getIterations(op))
      verdict = std::max(verdict, findCopies(iteration, runs, symbols, copies));
    if (verdict == Keeps::Yes)
      all.append(copies);
    return verdict == Keeps::No ? WalkResult::interrupt()
                                : WalkResult::advance();
  });
  // The host must then allow new buffers anyway, and upstream loses track of
  // who else holds a loop's: a copy might overwrite a constant.
  if (walk.wasInterrupted())
    return;
  for (auto [use, incoming] : all) {
    OpBuilder builder(use->getOwner());
    use->set(bufferization::MaterializeInDestinationOp::create(
                 builder, use->get().getLoc(), use->get(), incoming)
                 .getResult());
  }
}

} // namespace mlir::gpuprim
