// The element types of benchdnn, with their names and widths.
#pragma once

#include "gpuprim/Support/Result.h"

#include <cstdint>
#include <string_view>

namespace gpuprim::bench {

enum class DataType : uint8_t {
  F64,
  F32,
  F16,
  BF16,
  F8E5M2,
  F8E4M3,
  F4E2M1,
  E8M0,
  S32,
  S8,
  U8,
  S4,
  U4,
};

Result<DataType> parseDataType(std::string_view name);
std::string_view getName(DataType type);
std::string_view getMlirName(DataType type);
int getBitWidth(DataType type);

inline bool isInteger(DataType type) { return type >= DataType::S32; }

inline bool isFp8(DataType type) {
  return type == DataType::F8E5M2 || type == DataType::F8E4M3;
}

} // namespace gpuprim::bench
