// Builds, parses, prints and verifies the layout attribute.
#include "gpuprim/Dialect/IR/Attributes.h"

#include "gpuprim/Dialect/IR/TensorTypes.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::gpuprim;
using ::gpuprim::Compensation;
using ::gpuprim::Status;

static_assert(::gpuprim::kDynamic == ShapedType::kDynamic);

namespace gpuprim {
// NOLINTNEXTLINE(readability-identifier-naming): LLVM looks for this name.
static llvm::hash_code hash_value(const Layout &layout) {
  return llvm::hash_combine(
      layout.getTag(), llvm::hash_combine_range(layout.strides), layout.offset);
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

/// A list has at least one item: an empty one would pass for none.
template <typename Item>
ParseResult parseList(AsmParser &parser, std::vector<Item> &items,
                      ParseResult (*parseItem)(AsmParser &, Item &)) {
  auto parseNext = [&] { return parseItem(parser, items.emplace_back()); };
  return failure(parser.parseLSquare() ||
                 parser.parseCommaSeparatedList(parseNext) ||
                 parser.parseRSquare());
}

ParseResult parseField(AsmParser &parser, Layout &layout) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name) || parser.parseEqual())
    return failure();
  if (name == "strides" && layout.strides.empty())
    return parseList(parser, layout.strides, parseNumber);
  if (name == "offset" && !layout.offset)
    return parseNumber(parser, layout.offset.emplace());
  if (name == "compensation" && layout.compensation.empty())
    return parseList(parser, layout.compensation, parseTrailer);
  return parser.emitError(loc, "expected strides, offset or compensation, ")
         << "each at most once, but got '" << name << "'";
}

void printNumber(AsmPrinter &printer, int64_t number) {
  if (ShapedType::isDynamic(number))
    printer << "?";
  else
    printer << number;
}

FailureOr<LayoutAttr> getIfValid(Location loc,
                                 const ::gpuprim::Result<Layout> &layout) {
  if (Status status = layout ? layout->verify() : layout.error(); !status)
    return emitError(loc, status.error().message);
  return getLayoutAttr(loc.getContext(), *layout);
}

} // namespace

Attribute LayoutAttr::parse(AsmParser &parser, Type /*type*/) {
  if (parser.parseLess())
    return {};
  SMLoc loc = parser.getCurrentLocation();
  StringRef tag;
  if (parser.parseKeyword(&tag))
    return {};
  Layout fields;
  while (succeeded(parser.parseOptionalComma()))
    if (parseField(parser, fields))
      return {};
  if (parser.parseGreater())
    return {};
  return getChecked(parser.getEncodedSourceLoc(loc), tag, fields.strides,
                    fields.offset, fields.compensation)
      .value_or(nullptr);
}

void LayoutAttr::print(AsmPrinter &printer) const {
  const Layout &layout = getLayout(*this);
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

FailureOr<LayoutAttr>
LayoutAttr::getChecked(Location loc, StringRef tag, ArrayRef<int64_t> strides,
                       std::optional<int64_t> offset,
                       ArrayRef<Compensation> compensation) {
  ::gpuprim::Result<Layout> layout = Layout::parseTag(tag);
  if (layout) {
    layout->strides = strides;
    layout->offset = offset;
    layout->compensation = compensation;
  }
  return getIfValid(loc, layout);
}

FailureOr<LayoutAttr> LayoutAttr::getForRNNWeights(Location loc,
                                                   ArrayRef<int64_t> shape,
                                                   int64_t alignment) {
  return getIfValid(loc, ::gpuprim::getPaddedRNNLayout(shape, alignment));
}

std::string LayoutAttr::getTag() const { return getLayout(*this).getTag(); }

ArrayRef<int64_t> LayoutAttr::getStrides() const {
  return getLayout(*this).strides;
}

std::optional<int64_t> LayoutAttr::getOffset() const {
  return getLayout(*this).offset;
}

ArrayRef<Compensation> LayoutAttr::getCompensation() const {
  return getLayout(*this).compensation;
}

LogicalResult
LayoutAttr::verifyEncoding(ArrayRef<int64_t> shape, Type elementType,
                           function_ref<InFlightDiagnostic()> emitError) const {
  if (!isSupportedElementType(elementType))
    return emitError() << "a layout cannot hold elements of type "
                       << elementType;
  if (!getCompensation().empty() && !elementType.isSignlessInteger(8))
    return emitError() << "compensation needs i8 elements, but these are "
                       << elementType;
  Status status = getLayout(*this).verify(shape, getStorageBits(elementType));
  return status ? success() : emitError() << status.error().message;
}

LayoutAttr mlir::gpuprim::getLayoutAttr(MLIRContext *context,
                                        const Layout &layout) {
  return LayoutAttr::get(context, layout);
}

const Layout &mlir::gpuprim::getLayout(LayoutAttr attr) {
  return attr.getImpl()->layout;
}
