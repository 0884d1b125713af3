// Puts a kernel together from its stages, sweeps and reduction.
#include "Kernel.h"

#include "ReductionEmitter.h"
#include "StageEmitter.h"
#include "SweepEmitter.h"

#include "gpuprim/Dialect/IR/KernelOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using ::gpuprim::Plan;
using ::gpuprim::Problem;

namespace mlir::gpuprim {

namespace {

MemRefType getMemoryType(Builder &builder, int64_t bytes,
                         gpu::AddressSpace space) {
  return MemRefType::get({bytes}, builder.getI8Type(), AffineMap(),
                         builder.getAttr<gpu::AddressSpaceAttr>(space));
}

SmallVector<Value> loadStages(const KernelContext &kernel,
                              const IndexExpr &step) {
  SmallVector<Value> chunks;
  for (const ::gpuprim::Stage &stage : kernel.plan.stages)
    chunks.append(StageEmitter(kernel, stage).load(step));
  return chunks;
}

void storeStages(const KernelContext &kernel, ValueRange chunks) {
  for (const ::gpuprim::Stage &stage : kernel.plan.stages) {
    StageEmitter emitter(kernel, stage);
    emitter.store(chunks.take_front(emitter.getChunkCount()));
    chunks = chunks.drop_front(emitter.getChunkCount());
  }
}

/// Takes the tile's loaded chunks, and calls `onStaged` once they are in SLM.
/// Returns the stored lanes that a reduction needs.
SmallVector<Value> emitTile(
    const KernelContext &kernel, ValueRange chunks,
    function_ref<void()> onStaged = [] {}) {
  KernelBuilder &builder = kernel.builder;
  const Plan &plan = kernel.plan;
  SweepEmitter main(kernel, plan.main);
  SmallVector<IndexExpr, 4> items = kernel.dealItems(plan.main.items);
  std::vector<SweepEmitter::Prefetched> prefetched;
  for (const IndexExpr &item : items)
    prefetched.push_back(main.prefetch(item));

  storeStages(kernel, chunks);
  onStaged();
  if (!plan.stages.empty())
    gpu::BarrierOp::create(builder);

  SmallVector<Value> stored;
  for (auto [item, loaded] : llvm::zip(items, prefetched))
    stored.append(main.emitItem(item, loaded));
  for (const ::gpuprim::Sweep &edge : plan.edges) {
    builder.emitRarely(builder.emitCondition(edge.isNeeded), {}, [&] {
      SweepEmitter emitter(kernel, edge);
      kernel.forEachItem(
          edge.items, [&](const IndexExpr &item) { emitter.emitItem(item); });
      return SmallVector<Value>();
    });
  }
  return stored;
}

void emitReduction(const KernelContext &kernel) {
  const Plan &plan = kernel.plan;
  SmallVector<Value> carried = beginReduction(kernel);
  size_t sumCount = carried.size();
  if (plan.loadsAhead)
    carried.append(loadStages(kernel, 0));

  auto emitStep = [&](ValueRange state) {
    SmallVector<Value> chunks = state.drop_front(sumCount);
    if (!plan.loadsAhead)
      chunks = loadStages(kernel, kernel.getStep());
    SmallVector<Value> nextChunks;
    SmallVector<Value> stored = emitTile(kernel, chunks, [&] {
      if (plan.loadsAhead)
        nextChunks = loadStages(kernel, kernel.getStep() + 1);
    });
    // The next tile must not overwrite what is still being read.
    if (!plan.stages.empty() && plan.steps != 1)
      gpu::BarrierOp::create(kernel.builder);
    SmallVector<Value> next =
        addToPartials(kernel, state.take_front(sumCount), stored);
    next.append(nextChunks);
    return next;
  };
  carried = kernel.builder.emitLoop(::gpuprim::StepVariable, plan.steps,
                                    carried, emitStep);
  finishReduction(kernel, ValueRange(carried).take_front(sumCount));
}

void emitBody(const KernelContext &kernel) {
  KernelBuilder &builder = kernel.builder;
  auto bind = [&](::gpuprim::PlanVariable variable, Value id) {
    builder.bind(variable, arith::IndexCastUIOp::create(
                               builder, builder.getI32Type(), id));
  };
  bind(::gpuprim::ThreadVariable,
       gpu::ThreadIdOp::create(builder, gpu::Dimension::x));
  bind(::gpuprim::GroupVariable,
       gpu::BlockIdOp::create(builder, gpu::Dimension::x));

  if (kernel.plan.reduction)
    emitReduction(kernel);
  else
    emitTile(kernel, loadStages(kernel, 0));
  gpu::ReturnOp::create(builder);
}

bool usesF64(Block &body) {
  auto isF64 = [](Type type) { return type.isF64(); };
  return llvm::any_of(body.without_terminator(), [&](Operation &op) {
    return llvm::any_of(op.getOperandTypes(), isF64) ||
           llvm::any_of(op.getResultTypes(), isF64);
  });
}

void describe(gpu::GPUFuncOp function, const KernelContext &kernel) {
  Builder &builder = kernel.builder;
  UnitAttr unit = builder.getUnitAttr();
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), unit);
  function.setKnownBlockSize(
      ArrayRef<int32_t>{static_cast<int32_t>(kernel.plan.groupSize), 1, 1});
  function->setAttr(kernel_attr::subGroupSize,
                    builder.getI32IntegerAttr(
                        static_cast<int32_t>(kernel.target.subGroupSize)));
  if (kernel.plan.hasLargeBuffers)
    function->setAttr(kernel_attr::largeBuffers, unit);
  if (usesF64(kernel.body))
    function->setAttr(kernel_attr::needsF64, unit);

  SmallVector<DictionaryAttr> arguments;
  auto addBuffer = [&](const ::gpuprim::PlacedTensor &tensor, bool readOnly) {
    NamedAttrList attributes;
    attributes.set(kernel_attr::alignment,
                   builder.getI64IntegerAttr(tensor.alignment));
    if (readOnly)
      attributes.set(kernel_attr::readonly, unit);
    arguments.push_back(attributes.getDictionary(builder.getContext()));
  };
  for (const ::gpuprim::ProblemInput &input : kernel.problem.inputs)
    addBuffer(input.tensor, !input.mayBeOverwritten);
  for (const ::gpuprim::PlacedTensor &output : kernel.problem.outputs)
    addBuffer(output, false);
  arguments.resize(function.getNumArguments(), builder.getDictionaryAttr({}));
  function.setAllArgAttrs(arguments);
}

} // namespace

Kernel emitKernel(FusedOp op, StringRef name, const Problem &problem,
                  const Plan &plan, const ::gpuprim::Target &target) {
  OpBuilder outer(op.getContext());
  SmallVector<Type> types(
      problem.inputs.size() + problem.outputs.size(),
      getMemoryType(outer, ShapedType::kDynamic, gpu::AddressSpace::Global));
  auto function = gpu::GPUFuncOp::create(outer, op.getLoc(), name,
                                         outer.getFunctionType(types, {}));
  Block &entry = function.getBody().front();
  SmallVector<Value> buffers(entry.getArguments());

  // SLM must be the last argument, but the scalars are only known at the end.
  Block placeholder;
  MemRefType slmType =
      getMemoryType(outer, plan.slmBytes, gpu::AddressSpace::Workgroup);
  KernelBuilder builder(op.getLoc(), entry, plan.isNarrow);
  KernelContext kernel{builder,
                       problem,
                       plan,
                       target,
                       *op.getBody(),
                       ValueRange(buffers).take_front(problem.inputs.size()),
                       ValueRange(buffers).take_back(problem.outputs.size()),
                       placeholder.addArgument(slmType, op.getLoc())};
  emitBody(kernel);

  function.setType(outer.getFunctionType(entry.getArgumentTypes(), {}));
  if (plan.slmBytes > 0)
    kernel.slm.replaceAllUsesWith(
        function.addWorkgroupAttribution(slmType, op.getLoc()));
  describe(function, kernel);
  return {function, llvm::to_vector(builder.getScalars())};
}

} // namespace mlir::gpuprim
