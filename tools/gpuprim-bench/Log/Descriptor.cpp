// Reads a descriptor's type, layout and extra flags.

#include "Log/Descriptor.h"

#include "Problem/Text.h"

namespace gpuprim::bench {
namespace {

/// The bits of the field `fN`.
constexpr unsigned s8s8Flag = 1;
constexpr unsigned scaleAdjustmentFlag = 2;
constexpr unsigned rnnFlags = 4 | 16;
constexpr unsigned zeroPointFlag = 8;

Status readExtras(std::span<const std::string_view> fields,
                  LogDescriptor &descriptor) {
  std::string_view number = fields.empty() ? "" : fields.front();
  unsigned flags = 0;
  if (!consumePrefix(number, "f") ||
      !assign(flags, parseNumber<unsigned>(number)))
    return makeError("it has no flags");
  if ((flags & ~(s8s8Flag | scaleAdjustmentFlag | rnnFlags | zeroPointFlag)) !=
      0)
    return makeError("gpuprim does not write the trailer of its flags");
  descriptor.hasRnnCompensation = (flags & rnnFlags) != 0;

  unsigned described = 0;
  for (std::string_view field : fields.subspan(1)) {
    if (consumePrefix(field, "s8m")) {
      described |= s8s8Flag;
      descriptor.compensations.push_back(concat("s8s8_comp:", field));
    } else if (consumePrefix(field, "zpm")) {
      described |= zeroPointFlag;
      descriptor.compensations.push_back(concat("zp_comp:", field));
    } else if (consumePrefix(field, "sa")) {
      descriptor.scaleAdjustment = field;
    } else {
      return makeError("the field '", field, "' is not known");
    }
  }
  if (described != (flags & (s8s8Flag | zeroPointFlag)))
    return makeError("the log does not give the mask of its compensation");
  return {};
}

Result<LogDescriptor> readDescriptor(std::string_view text) {
  consumePrefix(text, "diff_");
  size_t endOfRole = text.find_first_of(":_");
  std::vector<std::string_view> fields = split(text.substr(endOfRole + 1), ':');
  if (endOfRole == std::string_view::npos || fields.size() < 5)
    return makeError("it is not a memory descriptor");
  if (fields[2] != "blocked")
    return makeError("its format is opaque");
  if (fields[1].find('o') != std::string_view::npos)
    return makeError("it has padding before its data");
  if (fields[3] == "*")
    return makeError("the log does not give its layout");

  LogDescriptor descriptor{.type = fields[0], .tag = fields[3]};
  descriptor.hasOffset = fields[1].find('0') != std::string_view::npos;
  size_t extras = 4;
  if (!fields[extras].starts_with('f'))
    descriptor.strides = fields[extras++];
  GPUPRIM_TRY(readExtras(std::span(fields).subspan(extras), descriptor));
  return descriptor;
}

} // namespace

Result<LogDescriptor> parseDescriptor(std::string_view text) {
  Result<LogDescriptor> descriptor = readDescriptor(text);
  if (!descriptor)
    return descriptor.error().prefixed(text, ": ");
  return descriptor;
}

} // namespace gpuprim::bench
