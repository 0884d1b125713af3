// Fuzzes the reader of .npy files, and writes back what it accepts.

#include "Fuzzer.h"

#include "Npy.h"

namespace gpuprim::fuzz {

void testInput(std::string_view input) {
  Result<npy::Array> array = npy::parse(std::string(input));
  if (!array)
    return;
  const npy::Header &header = array->header;
  require(header.getDataBytes() == std::ssize(array->data),
          "the data fills the shape");
  Result<npy::Array> again = npy::parse(npy::serialize(header) + array->data);
  require(again && again->header.type == header.type &&
              again->header.shape == header.shape && again->data == array->data,
          "a written array reads back");
}

} // namespace gpuprim::fuzz
