// Emits one item of a sweep.
#include "SweepEmitter.h"

#include "VectorBody.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using ::gpuprim::LaneVariable;
using ::gpuprim::PlacedTensor;

namespace mlir::gpuprim {

SweepEmitter::SweepEmitter(const KernelContext &kernel,
                           const ::gpuprim::Sweep &sweep)
    : kernel(kernel), builder(kernel.builder), sweep(sweep),
      hasValue(kernel.problem.outputs.front().layout.isView()
                   ? 1
                   : sweep.isLogical) {
  auto split = [&](const IndexExpr &bitOffset, const IndexExpr &condition,
                   const PlacedTensor &tensor, bool isInSlm) {
    return ::gpuprim::splitIntoPieces(
        {bitOffset, condition, sweep.width, tensor.elementBits,
         isInSlm ? ::gpuprim::vectorBytes : tensor.alignment},
        kernel.target.vectorAlignment);
  };
  for (const ::gpuprim::Stage &stage : kernel.plan.stages)
    stagedOps.push_back(findStageOp(kernel.body, stage.input));
  for (auto [read, input] : llvm::zip(sweep.inputs, kernel.problem.inputs))
    inputs.push_back(
        split(read.bitOffset, read.isSafe, input.tensor, read.isStaged));

  for (auto [bitOffset, tensor] :
       llvm::zip(sweep.outputBitOffsets, kernel.problem.outputs)) {
    IndexExpr isStored =
        sweep.isStored.dependsOn(LaneVariable) ? sweep.isStored : 1;
    // The only half byte that a dense tensor leaves over is its last: zero it.
    if (tensor.elementBits < 8 && !tensor.hasGaps)
      hasValue *= std::exchange(isStored, 1);
    if (tensor.layout.isView())
      isStored *= sweep.isLogical;
    outputs.push_back(split(bitOffset, isStored, tensor, /*isInSlm=*/false));
  }

  fixed.resize(inputs.size());
  for (auto [input, read] : llvm::enumerate(sweep.inputs))
    if (read.isFixed())
      fixed[input] = loadInput(input, 0);
}

IndexExpr SweepEmitter::isActive(const IndexExpr &item) const {
  return isBelow(item, sweep.items) *
         atItem(::gpuprim::getAtLane(sweep.isStored, 0), item);
}

SmallVector<Value> SweepEmitter::loadInput(size_t input, const IndexExpr &item,
                                           const IndexExpr &isNeeded) {
  if (!fixed[input].empty())
    return fixed[input];
  bool isStaged = sweep.inputs[input].isStaged;
  // Lanes that must not read their own address read the buffer's first bytes.
  IndexExpr hasFirstBytes =
      isStaged || kernel.problem.inputs[input].isValid == 1
          ? 1
          : isAtMost(inputs[input].getBytes(), kernel.plan.inputBytes[input]);
  return builder.emitIf(hasFirstBytes, [&] {
    return loadPieces(builder, isStaged ? kernel.slm : kernel.inputs[input],
                      inputs[input], item, isNeeded);
  });
}

SweepEmitter::Prefetched SweepEmitter::prefetch(const IndexExpr &item) {
  if (llvm::none_of(sweep.inputs, std::mem_fn(&::gpuprim::Read::isStreamed)))
    return {};
  bool isBranchFree = llvm::all_of(llvm::seq(inputs.size()), [&](size_t input) {
    return kernel.loadsWithoutBranch(input, inputs[input].getBytes());
  });
  IndexExpr isNeeded = isActive(item);
  SmallVector<Value> loaded = builder.emitIf(isBranchFree ? 1 : isNeeded, [&] {
    SmallVector<Value> pieces;
    for (auto [input, read] : llvm::enumerate(sweep.inputs))
      if (read.isStreamed)
        pieces.append(loadInput(input, item, isBranchFree ? isNeeded : 1));
    return pieces;
  });
  Prefetched prefetched;
  ArrayRef<Value> rest = loaded;
  for (auto [read, pieces] : llvm::zip(sweep.inputs, inputs)) {
    size_t count = read.isStreamed ? pieces.pieces.size() : 0;
    prefetched.emplace_back(rest.take_front(count));
    rest = rest.drop_front(count);
  }
  return prefetched;
}

Value SweepEmitter::emitLanes(const IndexExpr &expr, const IndexExpr &item,
                              function_ref<Value(const IndexExpr &)> emit) {
  SmallVector<Value> lanes;
  for (int64_t lane : llvm::seq(expr.dependsOn(LaneVariable) ? sweep.width : 1))
    lanes.push_back(emit(atItem(::gpuprim::getAtLane(expr, lane), item)));
  return joinLanes(builder, lanes);
}

Value SweepEmitter::zeroUnless(const IndexExpr &condition, Value lanes,
                               const IndexExpr &item) {
  if (atItem(condition, item) == 1)
    return lanes;
  Value holds = emitLanes(condition, item, [&](const IndexExpr &inLane) {
    return builder.emitCondition(inLane);
  });
  holds = spread(builder, holds, sweep.width);
  return arith::SelectOp::create(builder, holds, lanes,
                                 builder.getConstant(lanes.getType(), 0));
}

SmallVector<Value> SweepEmitter::emitItem(const IndexExpr &item,
                                          const Prefetched &prefetched) {
  auto getInput = [&](size_t input) {
    bool isLoaded = !prefetched.empty() && !prefetched[input].empty();
    return unpackPieces(builder,
                        isLoaded ? prefetched[input] : loadInput(input, item),
                        inputs[input], item);
  };
  auto getIndex = [&](size_t index, bool isCondition) {
    return emitLanes(sweep.indices[index], item, [&](const IndexExpr &inLane) {
      return isCondition ? builder.emitCondition(inLane)
                         : builder.emit(inLane, 64);
    });
  };
  return builder.emitIf(isActive(item), [&] {
    SmallVector<Value> results = emitVectorBody(
        builder, kernel.body, sweep.width, stagedOps, getInput, getIndex);
    for (auto [output, lanes] : llvm::enumerate(results)) {
      lanes = zeroUnless(hasValue, lanes, item);
      if (kernel.problem.storesData)
        storePieces(builder, lanes, kernel.outputs[output], outputs[output],
                    item);
    }
    return kernel.plan.reduction ? results : SmallVector<Value>();
  });
}

} // namespace mlir::gpuprim
