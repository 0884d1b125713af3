// Parses, prints and verifies the layout attribute.
#include "gpuprim/Dialect/IR/Attributes.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::gpuprim;
using ::gpuprim::Compensation;
using ::gpuprim::Status;

static_assert(::gpuprim::kDynamic == ShapedType::kDynamic);

namespace gpuprim {
// NOLINTNEXTLINE(readability-identifier-naming): LLVM looks for this name.
static llvm::hash_code hash_value(const Layout &layout) {
  return llvm::hash_combine(llvm::hash_combine_range(layout.order),
                            llvm::hash_combine_range(layout.strides),
                            layout.blocks.size(), layout.offset);
}
} // namespace gpuprim

#define GET_ATTRDEF_CLASSES
#include "gpuprim/Dialect/IR/Attributes.cpp.inc"

void GPUPrimDialect::registerAttributes() { addAttributes<LayoutAttr>(); }

namespace {

ParseResult parseNumber(AsmParser &parser, int64_t &number) {
  if (succeeded(parser.parseOptionalQuestion())) {
    number = ShapedType::kDynamic;
    return success();
  }
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseInteger(number))
    return failure();
  if (number < 0)
    return parser.emitError(loc, "a stride or offset must not be negative, ")
           << "but is " << number;
  return success();
}

ParseResult parseTrailer(AsmParser &parser, Compensation &trailer) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name))
    return failure();
  auto kind = ::gpuprim::findCompensationKind(name);
  if (!kind)
    return parser.emitError(loc, "compensation must be s8s8, zero_point or ")
           << "rnn, but is '" << name << "'";
  trailer.kind = *kind;
  return failure(parser.parseColon() || parser.parseInteger(trailer.mask));
}

ParseResult parseField(AsmParser &parser, Layout &layout) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name) || parser.parseEqual())
    return failure();
  if (name == "strides" && layout.strides.empty())
    return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
      return parseNumber(parser, layout.strides.emplace_back());
    });
  if (name == "offset" && !layout.offset)
    return parseNumber(parser, layout.offset.emplace());
  if (name == "compensation" && layout.compensation.empty())
    return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
      return parseTrailer(parser, layout.compensation.emplace_back());
    });
  return parser.emitError(loc, "expected strides, offset or compensation, ")
         << "each at most once, but got '" << name << "'";
}

void printNumber(AsmPrinter &printer, int64_t number) {
  if (ShapedType::isDynamic(number))
    printer << "?";
  else
    printer << number;
}

LogicalResult report(const Status &status,
                     function_ref<InFlightDiagnostic()> emitError) {
  if (!status)
    return emitError() << status.error().message;
  return success();
}

LogicalResult verifyTensorType(Operation *op, const Twine &role,
                               RankedTensorType type, bool rowsStartOnBytes) {
  auto emitError = [&] {
    return op->emitOpError() << role << " has invalid type " << type << ": ";
  };
  Type element = type.getElementType();
  if (auto attr = dyn_cast_if_present<LayoutAttr>(type.getEncoding()))
    return attr.verifyEncoding(type.getShape(), element, emitError);
  if (type.getEncoding())
    return emitError() << "the encoding must be a #gpuprim.layout";
  if (!isSupportedElementType(element))
    return emitError() << "gpuprim has no element type " << element;
  int bits = std::max(getStorageBits(element), rowsStartOnBytes ? 0 : 8);
  return report(getLayout(type).verify(type.getShape(), bits), emitError);
}

} // namespace

Attribute LayoutAttr::parse(AsmParser &parser, Type /*type*/) {
  if (parser.parseLess())
    return {};
  SMLoc loc = parser.getCurrentLocation();
  StringRef tag;
  if (parser.parseKeyword(&tag))
    return {};
  ::gpuprim::Result<Layout> layout = Layout::parseTag(tag);
  if (!layout) {
    parser.emitError(loc, layout.error().message);
    return {};
  }
  while (succeeded(parser.parseOptionalComma()))
    if (parseField(parser, *layout))
      return {};
  if (parser.parseGreater())
    return {};
  return parser.getChecked<LayoutAttr>(loc, parser.getContext(), *layout);
}

void LayoutAttr::print(AsmPrinter &printer) const {
  const Layout &layout = getLayout();
  printer << "<" << layout.getTag();
  if (!layout.strides.empty()) {
    printer << ", strides = [";
    llvm::interleaveComma(layout.strides, printer,
                          [&](int64_t value) { printNumber(printer, value); });
    printer << "]";
  }
  if (layout.offset) {
    printer << ", offset = ";
    printNumber(printer, *layout.offset);
  }
  if (!layout.compensation.empty()) {
    printer << ", compensation = [";
    llvm::interleaveComma(layout.compensation, printer, [&](Compensation each) {
      printer << ::gpuprim::getName(each.kind) << " : " << each.mask;
    });
    printer << "]";
  }
  printer << ">";
}

// NOLINTBEGIN(performance-unnecessary-value-param): ODS declares it so.
LogicalResult LayoutAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 Layout layout) {
  if (layout.getRank() == 0)
    return emitError() << "a layout needs at least one dim";
  return report(layout.verify(), emitError);
}
// NOLINTEND(performance-unnecessary-value-param)

LogicalResult
LayoutAttr::verifyEncoding(ArrayRef<int64_t> shape, Type elementType,
                           function_ref<InFlightDiagnostic()> emitError) const {
  if (!isSupportedElementType(elementType))
    return emitError() << "a layout cannot hold elements of type "
                       << elementType;
  if (!getLayout().compensation.empty() && !elementType.isSignlessInteger(8))
    return emitError() << "compensation needs i8 elements, but these are "
                       << elementType;
  return report(getLayout().verify(shape, getStorageBits(elementType)),
                emitError);
}

bool mlir::gpuprim::isSupportedElementType(Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  return isPrimitiveElementType(type) || type.isSignlessInteger(1) ||
         (integer && !integer.isSigned() &&
          llvm::is_contained({16U, 32U, 64U}, integer.getWidth()));
}

int mlir::gpuprim::getStorageBits(Type elementOrTensor) {
  unsigned bits = getElementTypeOrSelf(elementOrTensor).getIntOrFloatBitWidth();
  return bits == 1 ? 8 : static_cast<int>(bits);
}

bool mlir::gpuprim::isPrimitiveElementType(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return integer.isSignlessInteger(32) ||
           (!integer.isSigned() &&
            (integer.getWidth() == 8 || integer.getWidth() == 4));
  return isa<Float64Type, Float32Type, Float16Type, BFloat16Type,
             Float8E5M2Type, Float8E4M3FNType, Float8E8M0FNUType,
             Float4E2M1FNType>(type);
}

Type mlir::gpuprim::getSignlessType(Type elementType) {
  if (auto integer = dyn_cast<IntegerType>(elementType))
    return IntegerType::get(integer.getContext(), integer.getWidth());
  return elementType;
}

Layout mlir::gpuprim::getLayout(RankedTensorType type) {
  if (auto attr = dyn_cast_if_present<LayoutAttr>(type.getEncoding()))
    return attr.getLayout();
  return Layout::getRowMajor(static_cast<int>(type.getRank()));
}

RankedTensorType mlir::gpuprim::getTensorType(ArrayRef<int64_t> shape,
                                              Type elementType,
                                              const Layout &layout) {
  if (layout == Layout::getRowMajor(layout.getRank()))
    return RankedTensorType::get(shape, elementType);
  return RankedTensorType::get(
      shape, elementType, LayoutAttr::get(elementType.getContext(), layout));
}

LogicalResult mlir::gpuprim::verifyStorageType(Operation *op, const Twine &role,
                                               RankedTensorType type) {
  return verifyTensorType(op, role, type, /*rowsStartOnBytes=*/false);
}

LogicalResult mlir::gpuprim::verifySourceType(Operation *op, const Twine &role,
                                              RankedTensorType type) {
  return verifyTensorType(op, role, type, /*rowsStartOnBytes=*/true);
}

LogicalResult mlir::gpuprim::verifyDestinationType(Operation *op,
                                                   RankedTensorType type) {
  if (failed(verifySourceType(op, "the destination", type)))
    return failure();
  if (getLayout(type).repeatsElements(type.getShape()))
    return op->emitOpError("only a source may have stride 0, but the ")
           << "destination is " << type;
  return success();
}
