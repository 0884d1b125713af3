// Gives tensors with a layout a form that the host can pass around.
#include "Encoded.h"

#include "gpuprim/Dialect/IR/TensorTypes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::gpuprim {

namespace {

SmallVector<Type> getPartTypes(RankedTensorType type, Type bytes) {
  Layout layout = getLayout(type);
  size_t unknowns =
      type.getNumDynamicDims() + countUnknowns(layout.strides, layout.offset);
  SmallVector<Type> types = {bytes};
  types.append(unknowns, IndexType::get(type.getContext()));
  return types;
}

/// The types that stand for `type` in a signature.
SmallVector<Type> getHostTypes(Type type) {
  if (!isEncoded(type))
    return {type};
  auto tensor = cast<RankedTensorType>(type);
  return getPartTypes(tensor, getBytesType(tensor));
}

/// A list of arguments or results, with parts in place of encoded tensors.
struct HostList {
  HostList(TypeRange original, ArrayAttr originalAttrs) {
    for (auto [index, type] : llvm::enumerate(original)) {
      llvm::append_range(types, getHostTypes(type));
      attrs.push_back(originalAttrs ? cast<DictionaryAttr>(originalAttrs[index])
                                    : nullptr);
      attrs.resize(types.size());
    }
  }

  SmallVector<Type> types;
  SmallVector<DictionaryAttr> attrs;
};

class BoundaryRewriter {
public:
  BoundaryRewriter(MLIRContext *context, Parts &parts)
      : builder(context), parts(parts) {}

  void rewrite(func::FuncOp function) {
    HostList inputs(function.getArgumentTypes(), function.getArgAttrsAttr());
    HostList results(function.getResultTypes(), function.getResAttrsAttr());
    function.setFunctionType(
        builder.getFunctionType(inputs.types, results.types));
    function.setAllArgAttrs(inputs.attrs);
    function.setAllResultAttrs(results.attrs);
    if (function.isExternal())
      return;
    Block &entry = function.front();
    SmallVector<Value> old(entry.getArguments());
    entry.addArguments(inputs.types, SmallVector<Location>(inputs.types.size(),
                                                           function.getLoc()));
    builder.setInsertionPointToStart(&entry);
    replace(old, entry.getArguments().drop_front(old.size()));
    entry.eraseArguments(0, old.size());
  }

  void rewrite(func::CallOp call) {
    builder.setInsertionPoint(call);
    auto rewritten =
        func::CallOp::create(builder, call.getLoc(), call.getCalleeAttr(),
                             HostList(call.getResultTypes(), nullptr).types,
                             split(call.getOperands()));
    rewritten.setNoInline(call.getNoInline());
    rewritten->setDiscardableAttrs(call->getDiscardableAttrDictionary());
    replace(call.getResults(), rewritten.getResults());
    call.erase();
  }

  void rewrite(func::ReturnOp op) {
    builder.setInsertionPoint(op);
    op->setOperands(split(op.getOperands()));
  }

  LogicalResult rewrite(tensor::DimOp op) {
    RankedTensorType type = getTensorType(op.getSource());
    std::optional<int64_t> dim = op.getConstantIndex();
    if (!dim || *dim < 0 || *dim >= type.getRank())
      return op.emitOpError("needs a constant index below the rank of ")
             << type;
    builder.setInsertionPoint(op);
    op.replaceAllUsesWith(
        type.isDynamicDim(*dim)
            ? split(op.getSource())[1 + type.getDynamicDimIndex(*dim)]
            : arith::ConstantIndexOp::create(builder, op.getLoc(),
                                             type.getDimSize(*dim))
                  .getResult());
    op.erase();
    return success();
  }

private:
  SmallVector<Value> split(ValueRange values) {
    SmallVector<Value> all;
    for (Value value : values) {
      if (isEncoded(value.getType()))
        llvm::append_range(
            all,
            parts.split(builder, value, getBytesType(getTensorType(value))));
      else
        all.push_back(value);
    }
    return all;
  }

  void replace(ValueRange old, ValueRange all) {
    for (Value value : old) {
      size_t count = getHostTypes(value.getType()).size();
      value.replaceAllUsesWith(
          isEncoded(value.getType())
              ? parts.join(builder, getTensorType(value), all.take_front(count))
              : all.front());
      all = all.drop_front(count);
    }
  }

  OpBuilder builder;
  Parts &parts;
};

bool holdsEncoded(TypeRange inputs, TypeRange results) {
  return llvm::any_of(inputs, isEncoded) || llvm::any_of(results, isEncoded);
}

} // namespace

bool isEncoded(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && isa_and_present<LayoutAttr>(tensor.getEncoding());
}

RankedTensorType getBytesType(RankedTensorType type) {
  Layout layout = getLayout(type);
  int64_t bytes = ShapedType::kDynamic;
  // A free op may view the gap that follows the last element.
  if (type.hasStaticShape() && !layout.isDynamic())
    bytes =
        std::max(layout.getRequiredBytes(type.getShape(), getStorageBits(type)),
                 layout.getByteSize(type.getShape(), getStorageBits(type)));
  return RankedTensorType::get(bytes, IntegerType::get(type.getContext(), 8));
}

ValueRange Parts::split(OpBuilder &builder, Value tensor, Type bytes) {
  casts.push_back(UnrealizedConversionCastOp::create(
      builder, tensor.getLoc(), getPartTypes(getTensorType(tensor), bytes),
      tensor));
  return casts.back().getResults();
}

Value Parts::join(OpBuilder &builder, RankedTensorType type, ValueRange parts) {
  casts.push_back(UnrealizedConversionCastOp::create(
      builder, parts.front().getLoc(), type, parts));
  return casts.back().getResult(0);
}

void Parts::finish() { reconcileUnrealizedCasts(std::exchange(casts, {})); }

LogicalResult passEncodedAsParts(ModuleOp module, Parts &parts) {
  BoundaryRewriter rewriter(module.getContext(), parts);
  LogicalResult status = success();
  for (auto function : module.getOps<func::FuncOp>()) {
    function.walk([&](Operation *op) {
      if (!holdsEncoded(op->getOperandTypes(), op->getResultTypes()))
        return;
      if (auto call = dyn_cast<func::CallOp>(op))
        rewriter.rewrite(call);
      else if (auto exit = dyn_cast<func::ReturnOp>(op))
        rewriter.rewrite(exit);
      else if (auto dim = dyn_cast<tensor::DimOp>(op);
               dim && failed(rewriter.rewrite(dim)))
        status = failure();
    });
    if (holdsEncoded(function.getArgumentTypes(), function.getResultTypes()))
      rewriter.rewrite(function);
  }
  return status;
}

} // namespace mlir::gpuprim
