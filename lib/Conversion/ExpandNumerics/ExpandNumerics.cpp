// Rewrites each kernel so that it holds only types and ops that every GPU has.
#include "Activations.h"
#include "Formats.h"
#include "Philox.h"
#include "UpstreamOps.h"

#include "gpuprim/Conversion/Passes.h"
#include "gpuprim/Dialect/IR/FusedOps.h"
#include "gpuprim/Dialect/IR/KernelOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::gpuprim {

#define GEN_PASS_DEF_EXPANDNUMERICS
#include "gpuprim/Conversion/Passes.h.inc"

namespace {

using Expansion = std::optional<Expr>;

/// An op, with the element types that it had before values got carriers.
struct Site {
  Operation *op;
  SmallVector<Type, 3> operandTypes;
  Type resultType;

  Type getSourceType() const { return operandTypes.front(); }
};

bool hasCarrier(Type element) { return getCarrier(element) != element; }

bool isSubByteInteger(Type element) {
  return element.isInteger(1) || element.isInteger(4);
}

bool isNarrowFloat(Type element) {
  return isKnownFloat(element) && element.getIntOrFloatBitWidth() < 32;
}

bool readsSignedIntegers(Operation *op) {
  using namespace arith;
  if (auto compare = dyn_cast<CmpIOp>(op))
    return llvm::is_contained({CmpIPredicate::slt, CmpIPredicate::sle,
                               CmpIPredicate::sgt, CmpIPredicate::sge},
                              compare.getPredicate());
  return isa<ExtSIOp, SIToFPOp, IndexCastOp, DivSIOp, RemSIOp, CeilDivSIOp,
             FloorDivSIOp, ShRSIOp, MinSIOp, MaxSIOp, math::AbsIOp,
             math::FPowIOp, math::IPowIOp>(op);
}

bool isArithmetic(Operation *op) {
  return isa_and_present<arith::ArithDialect, math::MathDialect,
                         GPUPrimDialect>(op->getDialect()) &&
         op->getNumResults() == 1 && !isa<arith::SelectOp>(op);
}

/// Refuses the ops whose meaning would change with a carrier's width or bits.
LogicalResult verifyExpandable(Operation *op) {
  bool countsBits = isa<vector::BitCastOp, math::CountLeadingZerosOp,
                        math::CountTrailingZerosOp, arith::MulUIExtendedOp,
                        arith::MulSIExtendedOp, arith::AddUIExtendedOp>(op);
  bool isScaling = isa<arith::ScalingExtFOp, arith::ScalingTruncFOp>(op);
  for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults())) {
    Type element = getElementTypeOrSelf(value);
    bool isNibble = hasCarrier(element) && element.getIntOrFloatBitWidth() == 4;
    bool isWidened = isNibble || element.isInteger(1);
    if (isScaling || (countsBits && isWidened) ||
        (isa<FloatType>(element) && !isKnownFloat(element)))
      return op->emitOpError("is not supported in a kernel on ") << element;
  }
  auto narrow = dyn_cast<arith::TruncFOp>(op);
  if (narrow &&
      narrow.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even) !=
          arith::RoundingMode::to_nearest_even)
    return op->emitOpError("can only round to nearest even in a kernel");
  return success();
}

void giveCarriers(ValueRange values) {
  for (Value value : values) {
    Type element = getElementTypeOrSelf(value);
    if (hasCarrier(element) && !isa<MemRefType>(value.getType()))
      value.setType(withElementType(value.getType(), getCarrier(element)));
  }
}

TypedAttr getCarriedConstant(Attribute value, Type carrier) {
  unsigned width = carrier.getIntOrFloatBitWidth();
  auto ofFloat = [&](const APFloat &x) {
    return x.bitcastToAPInt().zext(width);
  };
  auto ofInteger = [&](const APInt &x) { return x.zext(width); };
  return TypeSwitch<Attribute, TypedAttr>(value)
      .Case([&](FloatAttr x) {
        return IntegerAttr::get(carrier, ofFloat(x.getValue()));
      })
      .Case([&](IntegerAttr x) {
        return IntegerAttr::get(carrier, ofInteger(x.getValue()));
      })
      .Case(
          [&](DenseFPElementsAttr x) { return x.mapValues(carrier, ofFloat); })
      .Case([&](DenseIntElementsAttr x) {
        return x.mapValues(carrier, ofInteger);
      })
      .Default(cast<TypedAttr>(value));
}

class Expander {
public:
  explicit Expander(gpu::GPUFuncOp kernel)
      : builder(kernel.getLoc(), &kernel.getBody().front()) {}

  void rewrite(const Site &site) {
    builder.setInsertionPoint(site.op);
    builder.setLoc(site.op->getLoc());
    dropFastMath(site.op);
    if (auto constant = dyn_cast<arith::ConstantOp>(site.op)) {
      if (hasCarrier(site.resultType))
        constant.setValueAttr(getCarriedConstant(constant.getValue(),
                                                 getCarrier(site.resultType)));
    } else if (Expansion expansion = expand(site)) {
      site.op->getResult(0).replaceAllUsesWith(expansion->getValue());
      site.op->erase();
    }
  }

private:
  /// The formats would use the freedom differently, and `afn` is to mark only
  /// the estimates that an expansion can afford.
  void dropFastMath(Operation *op) {
    if (auto flagged = dyn_cast<arith::ArithFastMathInterface>(op))
      if (flagged.getFastMathFlagsAttr())
        op->setAttr(flagged.getFastMathAttrName(),
                    builder.getAttr<arith::FastMathFlagsAttr>(
                        arith::FastMathFlags::none));
  }

  Expr getOperand(const Site &site, unsigned index) {
    return {builder, site.op->getOperand(index)};
  }

  /// The operand's value in a type that GPUs compute in.
  Expr decode(const Site &site, unsigned index) {
    Type type = site.operandTypes[index];
    if (isa<FloatType>(type))
      return decodeFloat(getOperand(site, index), type);
    return decodeInteger(getOperand(site, index), type,
                         readsSignedIntegers(site.op));
  }

  Expansion expand(const Site &site) {
    return TypeSwitch<Operation *, Expansion>(site.op)
        .Case([&](ConvertOp op) { return convert(op, site); })
        .Case([&](StochasticRoundOp) {
          Expr random = getRandomWord(getOperand(site, 1), getOperand(site, 2));
          return encodeStochastically(getOperand(site, 0), random,
                                      site.resultType);
        })
        .Case([&](ActivationOp op) {
          return activate(op.getKind(), getOperand(site, 0),
                          op.getAlpha().convertToDouble(),
                          op.getBeta().convertToDouble());
        })
        .Case<arith::ExtFOp, arith::TruncFOp>(
            [&](auto) { return encodeFloat(decode(site, 0), site.resultType); })
        .Case<arith::BitcastOp>([&](auto) {
          return getOperand(site, 0).castTo<arith::BitcastOp>(
              getCarrier(site.resultType));
        })
        .Case<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(
            [&](auto) { return resizeInteger(site); })
        .Case<arith::SIToFPOp, arith::UIToFPOp>([&](auto) -> Expansion {
          if (!isSubByteInteger(site.getSourceType()) ||
              !site.resultType.isF32())
            return compute(site);
          return smallIntegerToFloat(getOperand(site, 0), site.getSourceType(),
                                     readsSignedIntegers(site.op));
        })
        // These keep a carrier's upper bits at zero.
        .Case<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(
            [](auto) { return std::nullopt; })
        .Default([&](Operation *op) { return compute(site); });
  }

  Expr convert(ConvertOp op, const Site &site) {
    Expr x = getOperand(site, 0);
    if (isa<IntegerType>(site.resultType))
      return roundToInteger(x, site.resultType, !op.getIsUnsigned());
    // Like oneDNN, take f64 to these formats through f32.
    if (hasCarrier(site.resultType))
      x = x.resizeFloat(32);
    return encodeFloat(x, site.resultType, op.getSaturate());
  }

  Expansion resizeInteger(const Site &site) {
    if (!hasCarrier(site.getSourceType()) && !hasCarrier(site.resultType))
      return std::nullopt;
    return wrapInteger(decode(site, 0), site.resultType,
                       readsSignedIntegers(site.op));
  }

  /// Does an op on narrow types in f32 or i8, and narrows its result.
  Expansion compute(const Site &site) {
    if (!isa<arith::ArithDialect, math::MathDialect>(site.op->getDialect()))
      return std::nullopt;
    bool isPredicate =
        isa<arith::CmpIOp, arith::CmpFOp, math::IsNaNOp, math::IsInfOp,
            math::IsFiniteOp, math::IsNormalOp>(site.op);
    bool narrowsFloat = isNarrowFloat(site.resultType);
    bool narrowsInteger = isSubByteInteger(site.resultType) && !isPredicate;
    if (!narrowsFloat && !narrowsInteger &&
        llvm::none_of(site.operandTypes, [](Type type) {
          return isNarrowFloat(type) || isSubByteInteger(type);
        }))
      return expandUpstreamOp(builder, site.op);

    SmallVector<Value> operands;
    for (unsigned index : llvm::seq(site.op->getNumOperands()))
      operands.push_back(decode(site, index).getValue());
    Type element = site.resultType;
    if (narrowsFloat)
      element = builder.getF32Type();
    else if (narrowsInteger)
      element = builder.getI8Type();
    if (narrowsFloat && isa<math::FmaOp>(site.op))
      return encodeFloat(fmaToOdd({builder, operands[0]},
                                  {builder, operands[1]},
                                  {builder, operands[2]}),
                         site.resultType);
    Expr result = computeWide(site.op, operands, element);
    if (narrowsFloat)
      return encodeFloat(result, site.resultType);
    return narrowsInteger ? wrapInteger(result, site.resultType) : result;
  }

  Expr computeWide(Operation *op, ValueRange operands, Type resultElement) {
    Operation *wide = builder.clone(*op);
    wide->setOperands(operands);
    Value result = wide->getResult(0);
    result.setType(withElementType(result.getType(), resultElement));
    Expansion expansion = expandUpstreamOp(builder, wide);
    if (!expansion)
      return {builder, result};
    wide->erase();
    return *expansion;
  }

  ExprBuilder builder;
};

LogicalResult expandKernel(gpu::GPUFuncOp kernel) {
  for (Type type : kernel.getArgumentTypes())
    if (hasCarrier(getElementTypeOrSelf(type)))
      return kernel.emitError("a kernel cannot take ")
             << type << "; pass its bits";
  SmallVector<Site, 0> sites;
  Region &body = kernel.getBody();
  WalkResult result = body.walk([&](Operation *op) {
    if (isArithmetic(op))
      sites.push_back({.op = op,
                       .operandTypes = llvm::map_to_vector<3>(
                           op->getOperands(),
                           [](Value v) { return getElementTypeOrSelf(v); }),
                       .resultType = getElementTypeOrSelf(op->getResult(0))});
    return WalkResult(verifyExpandable(op));
  });
  if (result.wasInterrupted())
    return failure();

  // Ops that only move values, such as `scf.if` and `vector.insert`, need no
  // more than this.
  body.walk([](Operation *op) {
    giveCarriers(op->getResults());
    for (Region &region : op->getRegions())
      giveCarriers(region.getArguments());
  });
  Expander expander(kernel);
  for (const Site &site : sites)
    expander.rewrite(site);
  return success();
}

struct ExpandNumerics : impl::ExpandNumericsBase<ExpandNumerics> {
  void runOnOperation() override {
    WalkResult result =
        getOperation()->walk<WalkOrder::PreOrder>([](gpu::GPUFuncOp kernel) {
          // The host's own kernels are not ours to change.
          if (!kernel->getParentOp()->hasAttr(kernel_attr::target))
            return WalkResult::skip();
          return failed(expandKernel(kernel)) ? WalkResult::interrupt()
                                              : WalkResult::skip();
        });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace

} // namespace mlir::gpuprim
