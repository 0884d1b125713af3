// The tables behind DataType, in the order of its enumerators.

#include "Problem/DataType.h"

#include "Problem/Text.h"

#include <array>

namespace gpuprim::bench {

static constexpr auto names = std::to_array<std::string_view>(
    {"f64", "f32", "f16", "bf16", "f8_e5m2", "f8_e4m3", "f4_e2m1", "e8m0",
     "s32", "s8", "u8", "s4", "u4"});
static constexpr auto mlirNames = std::to_array<std::string_view>(
    {"f64", "f32", "f16", "bf16", "f8E5M2", "f8E4M3FN", "f4E2M1FN", "f8E8M0FNU",
     "i32", "i8", "ui8", "i4", "ui4"});
static constexpr std::array bitWidths{64, 32, 16, 16, 8, 8, 4,
                                      8,  32, 8,  8,  4, 4};

Result<DataType> parseDataType(std::string_view name) {
  return parseName<DataType>(name, names);
}

std::string_view getName(DataType type) {
  return names[static_cast<size_t>(type)];
}

std::string_view getMlirName(DataType type) {
  return mlirNames[static_cast<size_t>(type)];
}

int getBitWidth(DataType type) { return bitWidths[static_cast<size_t>(type)]; }

} // namespace gpuprim::bench
