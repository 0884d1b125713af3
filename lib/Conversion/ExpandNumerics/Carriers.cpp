// Gives values and constants the integer types that carry them.
#include "Carriers.h"

#include "gpuprim/Dialect/IR/FusedOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::gpuprim {

namespace {

void retype(ValueRange values) {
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

} // namespace

Type getCarrier(Type element) {
  if (element.isSignlessInteger(4) ||
      isa<Float8E5M2Type, Float8E4M3FNType, Float8E8M0FNUType,
          Float4E2M1FNType>(element))
    return IntegerType::get(element.getContext(), 8);
  return element.isBF16() ? IntegerType::get(element.getContext(), 16)
                          : element;
}

bool isKnownFloat(Type element) {
  return isa<Float16Type, Float32Type, Float64Type>(element) ||
         (isa<FloatType>(element) && hasCarrier(element));
}

void giveCarriers(Region &region) {
  region.walk([](Operation *op) {
    if (auto constant = dyn_cast<arith::ConstantOp>(op))
      if (Type element = getElementTypeOrSelf(constant); hasCarrier(element))
        constant.setValueAttr(
            getCarriedConstant(constant.getValue(), getCarrier(element)));
    retype(op->getResults());
    for (Region &nested : op->getRegions())
      retype(nested.getArguments());
  });
}

} // namespace mlir::gpuprim
