// Lowers a kernel to the LLVM and NVVM dialects: memory, ids and estimates
// here, and the rest by upstream's patterns. Nothing calls libdevice.
#include "../Serializers.h"
#include "../WordLanes.h"
#include "NVPTX.h"
#include "PredicatedStores.h"

#include "gpuprim/Dialect/IR/FusedOps.h"
#include "gpuprim/Dialect/IR/KernelOps.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::gpuprim {

namespace {

constexpr unsigned globalSpace = 1;
constexpr unsigned sharedSpace = 3;

NVVM::ShflKind getShuffleKind(gpu::ShuffleMode mode) {
  switch (mode) {
  case gpu::ShuffleMode::XOR:
    return NVVM::ShflKind::bfly;
  case gpu::ShuffleMode::DOWN:
    return NVVM::ShflKind::down;
  case gpu::ShuffleMode::UP:
    return NVVM::ShflKind::up;
  case gpu::ShuffleMode::IDX:
    break;
  }
  return NVVM::ShflKind::idx;
}

/// Copies a kernel into an `llvm.func` whose buffers are plain pointers.
class KernelCopier {
public:
  KernelCopier(ModuleOp module, const KernelInfo &info)
      : builder(ImplicitLocOpBuilder::atBlockEnd(module.getLoc(),
                                                 module.getBody())),
        info(info) {}

  void copy(gpu::GPUFuncOp kernel) {
    LLVM::GlobalOp slm = info.slmBytes > 0 ? declareSharedMemory() : nullptr;
    if (!info.assertion.empty())
      declareAssertion();
    LLVM::LLVMFuncOp function = declareFunction(kernel);
    builder.setInsertionPointToStart(function.addEntryBlock(builder));
    IRMapping mapping;
    mapping.map(kernel.getArguments().take_front(info.arguments.size()),
                function.getArguments());
    if (slm)
      mapping.map(kernel.getWorkgroupAttributions().front(),
                  LLVM::AddressOfOp::create(builder, slm).getResult());
    for (Operation &op : kernel.getBody().front().without_terminator())
      builder.clone(op, mapping);
    LLVM::ReturnOp::create(builder, ValueRange());
    for (StoreOp store : findStoresAwaitingLoads(function))
      predicate(store);
    function.walk([&](Operation *op) { lower(op); });
  }

private:
  LLVM::GlobalOp declareSharedMemory() {
    return LLVM::GlobalOp::create(
        builder, LLVM::LLVMArrayType::get(builder.getI8Type(), info.slmBytes),
        /*isConstant=*/false, LLVM::Linkage::Internal,
        (info.name + "_slm").str(), /*value=*/Attribute(), slmAlignment,
        sharedSpace);
  }

  LLVM::LLVMFuncOp declareFunction(gpu::GPUFuncOp kernel) {
    SmallVector<Type> types;
    for (Type type : kernel.getArgumentTypes())
      types.push_back(isa<MemRefType>(type)
                          ? builder.getType<LLVM::LLVMPointerType>(globalSpace)
                          : type);
    auto function = LLVM::LLVMFuncOp::create(
        builder, info.name,
        LLVM::LLVMFunctionType::get(builder.getType<LLVM::LLVMVoidType>(),
                                    types));
    function->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(),
                      builder.getUnitAttr());
    function->setAttr(NVVM::NVVMDialect::getMaxntidAttrName(),
                      kernel.getKnownBlockSizeAttr());
    return function;
  }

  void lower(Operation *op) {
    builder.setInsertionPoint(op);
    builder.setLoc(op->getLoc());
    TypeSwitch<Operation *>(op)
        .Case<LoadOp, StoreOp, gpu::ThreadIdOp, gpu::BlockIdOp, gpu::BarrierOp,
              gpu::ShuffleOp, math::AbsFOp, math::CopySignOp, math::Exp2Op,
              math::RsqrtOp, arith::DivFOp, vector::BitCastOp>(
            [&](auto known) { lowerOp(known); })
        .Case<arith::SIToFPOp, arith::UIToFPOp>(
            [&](auto) { lowerSmallIntegerToFloat(op); });
  }

  static void replace(Operation *op, Value value) {
    op->getResult(0).replaceAllUsesWith(value);
    op->erase();
  }

  Value getI32(int64_t value) {
    return arith::ConstantIntOp::create(builder, value, 32);
  }

  /// An access's memory is a pointer by now, which its typed getter would deny.
  template <typename Access>
  Value getAddress(Access access) {
    Value base = access.getMemoryMutable().get();
    Value offset = access.getByteOffset();
    auto pointer = cast<LLVM::LLVMPointerType>(base.getType());
    if (pointer.getAddressSpace() == globalSpace &&
        offset.getType().isInteger(32))
      offset = LLVM::ZExtOp::create(builder, builder.getI64Type(), offset);
    return LLVM::GEPOp::create(builder, pointer, builder.getI8Type(), base,
                               offset, LLVM::GEPNoWrapFlags::inbounds);
  }

  static bool precedesBarrier(Operation *op) {
    return llvm::any_of(
        llvm::make_range(op->getIterator(), op->getBlock()->end()),
        llvm::IsaPred<gpu::BarrierOp>);
  }

  void lowerOp(LoadOp load) {
    auto lowered = LLVM::LoadOp::create(builder, load.getType(),
                                        getAddress(load), load.getAlignment());
    // This selects `ld.global.nc`, which the driver may put off until after a
    // barrier. The work-group would then wait for memory twice.
    if (auto buffer = dyn_cast<BlockArgument>(load.getMemoryMutable().get()))
      lowered.setInvariant(info.arguments[buffer.getArgNumber()].readonly &&
                           !precedesBarrier(load));
    replace(load, lowered);
  }

  /// LLVM would store the low bits of a float's register directly, and the
  /// driver reads that as a request to convert the float. An opaque move keeps
  /// the bits in a 16-bit register of their own.
  Value isolateNarrowValue(Value value) {
    Type type = value.getType();
    if (!type.isInteger(8) && !type.isInteger(16))
      return value;
    Type half = builder.getI16Type();
    if (type != half)
      value = LLVM::ZExtOp::create(builder, half, value);
    auto move = LLVM::InlineAsmOp::create(
        builder, half, value, "mov.b16 $0, $1;", "=h,h",
        /*has_side_effects=*/false, /*is_align_stack=*/false,
        LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
        /*operand_attrs=*/nullptr);
    return type == half ? move.getRes()
                        : LLVM::TruncOp::create(builder, type, move.getRes());
  }

  bool failsAssertion(StoreOp store) const {
    auto buffer = dyn_cast<BlockArgument>(store.getMemoryMutable().get());
    return buffer && failAssertion && buffer.getArgNumber() == info.faultWord;
  }

  void predicate(StoreOp store) {
    bool isGlobal = isa<BlockArgument>(store.getMemoryMutable().get());
    if (!isGlobal || failsAssertion(store))
      return;
    Operation *branch = store->getParentOp();
    builder.setInsertionPoint(branch);
    createPredicatedStore(builder, branch->getOperand(0),
                          isolateNarrowValue(store.getValue()),
                          getAddress(store));
    branch->erase();
  }

  void lowerOp(StoreOp store) {
    LLVM::StoreOp::create(builder, isolateNarrowValue(store.getValue()),
                          getAddress(store), store.getAlignment());
    if (failsAssertion(store))
      callAssertFail();
    store.erase();
  }

  void declareAssertion() {
    Type pointer = builder.getType<LLVM::LLVMPointerType>();
    // The message, the file, the line, the function, and a character's bytes.
    failAssertion = LLVM::LLVMFuncOp::create(
        builder, "__assertfail",
        LLVM::LLVMFunctionType::get(builder.getType<LLVM::LLVMVoidType>(),
                                    {pointer, pointer, builder.getI32Type(),
                                     pointer, builder.getI64Type()}));
    failAssertion.setPassthroughAttr(builder.getStrArrayAttr({"noreturn"}));
    message = declareText("_message", info.assertion);
    author = declareText("_author", "gpuprim");
  }

  LLVM::GlobalOp declareText(StringRef suffix, StringRef text) {
    std::string bytes = text.str() + '\0';
    return LLVM::GlobalOp::create(
        builder, LLVM::LLVMArrayType::get(builder.getI8Type(), bytes.size()),
        /*isConstant=*/true, LLVM::Linkage::Internal,
        (info.name + suffix).str(), builder.getStringAttr(bytes),
        /*alignment=*/0, globalSpace);
  }

  void callAssertFail() {
    auto getText = [&](LLVM::GlobalOp text) -> Value {
      return LLVM::AddrSpaceCastOp::create(
          builder, builder.getType<LLVM::LLVMPointerType>(),
          LLVM::AddressOfOp::create(builder, text));
    };
    LLVM::CallOp::create(
        builder, failAssertion,
        ValueRange{getText(message), getText(author), getI32(0),
                   getText(author),
                   arith::ConstantIntOp::create(builder, 1, 64)});
  }

  void replaceId(Operation *op, Value id) {
    replace(op,
            arith::IndexCastUIOp::create(builder, builder.getIndexType(), id));
  }

  void lowerOp(gpu::ThreadIdOp id) {
    auto range =
        builder.getAttr<LLVM::ConstantRangeAttr>(32, 0, info.groupSize);
    replaceId(id,
              NVVM::ThreadIdXOp::create(builder, builder.getI32Type(), range));
  }

  void lowerOp(gpu::BlockIdOp id) {
    if (id.getDimension() == gpu::Dimension::y)
      return replaceId(id,
                       NVVM::BlockIdYOp::create(builder, builder.getI32Type()));
    replaceId(id, NVVM::BlockIdXOp::create(builder, builder.getI32Type()));
  }

  void lowerOp(gpu::BarrierOp barrier) {
    NVVM::Barrier0Op::create(builder);
    barrier.erase();
  }

  void lowerOp(gpu::ShuffleOp shuffle) {
    Value allThreads = getI32(-1);
    Value lastThread = getI32(
        shuffle.getMode() == gpu::ShuffleMode::UP ? 0 : info.subGroupSize - 1);
    replace(shuffle, NVVM::ShflOp::create(
                         builder, builder.getI32Type(), allThreads,
                         shuffle.getValue(), shuffle.getOffset(), lastThread,
                         getShuffleKind(shuffle.getMode()), UnitAttr()));
  }

  Value callOnLanes(StringRef intrinsic, Value operand) {
    auto vector = dyn_cast<VectorType>(operand.getType());
    if (!vector)
      return LLVM::CallIntrinsicOp::create(builder, operand.getType(),
                                           builder.getStringAttr(intrinsic),
                                           operand)
          .getResult(0);
    SmallVector<Value> lanes;
    for (int64_t lane : llvm::seq(vector.getNumElements()))
      lanes.push_back(callOnLanes(
          intrinsic, vector::ExtractOp::create(builder, operand, lane)));
    return vector::FromElementsOp::create(builder, vector, lanes);
  }

  /// LLVM would take the sign of a widened f16 from its 16 bits, in four
  /// instructions.
  void lowerOp(math::CopySignOp copy) {
    if (!getElementTypeOrSelf(copy).isF32())
      return;
    Type words = withElementType(copy.getType(), builder.getI32Type());
    auto keep = [&](Value number, const APInt &mask) -> Value {
      return arith::AndIOp::create(
          builder, arith::BitcastOp::create(builder, words, number),
          createScalarOrSplatConstant(builder, copy.getLoc(), words, mask));
    };
    Value magnitude = keep(copy.getLhs(), APInt::getSignedMaxValue(32));
    Value sign = keep(copy.getRhs(), APInt::getSignMask(32));
    replace(copy, arith::BitcastOp::create(
                      builder, copy.getType(),
                      arith::OrIOp::create(builder, magnitude, sign)));
  }

  /// LLVM would mask the bits of a widened bf16, though an operand's magnitude
  /// is free.
  void lowerOp(math::AbsFOp abs) {
    if (getElementTypeOrSelf(abs).isF32() &&
        llvm::none_of(abs->getUsers(), llvm::IsaPred<arith::BitcastOp>))
      replace(abs, callOnLanes("llvm.nvvm.fabs", abs.getOperand()));
  }

  void lowerOp(math::Exp2Op exp2) {
    replace(exp2, callOnLanes("llvm.nvvm.ex2.approx.ftz", exp2.getOperand()));
  }

  void lowerOp(math::RsqrtOp root) {
    replace(root, callOnLanes("llvm.nvvm.rsqrt.approx.f", root.getOperand()));
  }

  void lowerOp(arith::DivFOp divide) {
    if (!isApproximate(divide) || !getElementTypeOrSelf(divide).isF32())
      return;
    Value reciprocal =
        callOnLanes("llvm.nvvm.rcp.approx.ftz.f", divide.getRhs());
    replace(divide,
            arith::MulFOp::create(builder, divide.getLhs(), reciprocal));
  }

  /// Packs the top bytes of words, which LLVM would first shift down.
  void lowerOp(vector::BitCastOp pack) {
    auto narrowed = pack.getSource().getDefiningOp<arith::TruncIOp>();
    auto shift =
        narrowed ? narrowed.getIn().getDefiningOp<arith::ShRUIOp>() : nullptr;
    APInt distance;
    if (!shift || !hasLanesOf(shift, 32) || !hasLanesOf(narrowed, 8) ||
        !hasLanesOf(pack, 32) ||
        !matchPattern(shift.getRhs(), m_ConstantInt(&distance)) ||
        distance != 24)
      return;
    auto permute = [&](Value low, Value high, int64_t bytes) {
      return LLVM::CallIntrinsicOp::create(
                 builder, low.getType(),
                 builder.getStringAttr("llvm.nvvm.prmt"),
                 ValueRange{low, high, getI32(bytes)})
          .getResult(0);
    };
    auto packPair = [&](int64_t lane) {
      Value low = vector::ExtractOp::create(builder, shift.getLhs(), lane);
      Value high = vector::ExtractOp::create(builder, shift.getLhs(), lane + 1);
      return permute(low, high, 0x73);
    };
    SmallVector<Value> words;
    for (int64_t word : llvm::seq(pack.getType().getNumElements())) {
      Value low = packPair(4 * word);
      words.push_back(permute(low, packPair((4 * word) + 2), 0x5410));
    }
    replace(pack,
            vector::FromElementsOp::create(builder, pack.getType(), words));
  }

  /// The conversion from 8 and 16 bits runs at an eighth of an addition's rate.
  /// Adding the integer to the bits of 1.5 * 2^23 adds it to that float too.
  void lowerSmallIntegerToFloat(Operation *op) {
    Value integer = op->getOperand(0);
    Type floats = op->getResult(0).getType();
    if (getElementTypeOrSelf(integer).getIntOrFloatBitWidth() > 16 ||
        !getElementTypeOrSelf(floats).isF32())
      return;
    Type words = withElementType(floats, builder.getI32Type());
    if (isa<arith::SIToFPOp>(op))
      integer = arith::ExtSIOp::create(builder, words, integer);
    else
      integer = arith::ExtUIOp::create(builder, words, integer);
    Value bias = createScalarOrSplatConstant(builder, builder.getLoc(), floats,
                                             APFloat(0x1.8p23F));
    Value sum = arith::AddIOp::create(
        builder, integer, arith::BitcastOp::create(builder, words, bias));
    replace(op,
            arith::SubFOp::create(
                builder, arith::BitcastOp::create(builder, floats, sum), bias));
  }

  ImplicitLocOpBuilder builder;
  const KernelInfo &info;
  /// Null unless a fault is an assertion.
  LLVM::LLVMFuncOp failAssertion;
  LLVM::GlobalOp message;
  LLVM::GlobalOp author;
};

LogicalResult convertUpstreamOps(ModuleOp module) {
  MLIRContext *context = module.getContext();
  LLVMTypeConverter converter(context);
  RewritePatternSet patterns(context);
  populateSCFToControlFlowConversionPatterns(patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  LLVMConversionTarget target(*context);
  target.addLegalDialect<NVVM::NVVMDialect>();
  target.addLegalOp<ModuleOp>();
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  config.allowPatternRollback = false;
  return applyFullConversion(module, target, std::move(patterns), config);
}

} // namespace

OwningOpRef<ModuleOp> lowerToNVVM(gpu::GPUFuncOp kernel,
                                  const KernelInfo &info) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(kernel.getLoc());
  raiseHalvesAsWords(kernel);
  KernelCopier(*module, info).copy(kernel);
  if (failed(convertUpstreamOps(*module)))
    return nullptr;
  return module;
}

} // namespace mlir::gpuprim
