// Says which NumPy array holds a tensor, and checks files against that.

#include "TensorFiles.h"

#include "Common/Main.h"
#include "gpuprim/Support/Checked.h"
#include "gpuprim/Support/File.h"

#include <algorithm>
#include <filesystem>

namespace gpuprim {

using runtime::TensorSize;
using runtime::TensorType;

namespace {

/// Returns NumPy's own type for the elements, if it has one.
std::optional<npy::Type> getNativeType(const TensorType &type) {
  if (type.elementType == "i1")
    return npy::Type{'b', 1};
  if (type.elementBits % 8 != 0)
    return std::nullopt;
  std::string bits = std::to_string(type.elementBits);
  for (std::string prefix : {"f", "i", "ui"})
    if (type.elementType == prefix + bits)
      return npy::Type{prefix.front(), type.elementBits / 8};
  return std::nullopt;
}

npy::Type getStoredType(const TensorType &type) {
  return getNativeType(type).value_or(
      npy::Type{'u', ceilDiv(type.elementBits, 8)});
}

Status checkElementType(npy::Type found, const TensorType &type) {
  npy::Type expected = getStoredType(type);
  // NumPy saves the types that ml_dtypes adds as void, but float8_e5m2 as a
  // 1-byte float.
  bool isExtension = type.elementBits >= 8 && !getNativeType(type) &&
                     found.bytes == expected.bytes &&
                     found.kind == (type.elementType == "f8E5M2" ? 'f' : 'V');
  if (found == expected || isExtension)
    return {};
  return makeError("expected ", expected.getName(), " for ", type.elementType,
                   ", found ", found.getName());
}

} // namespace

Result<bool> isNpyPath(const std::string &path) {
  if (std::filesystem::path(path).has_extension() && !path.ends_with(".npy") &&
      !path.ends_with(".bin"))
    return makeError("the name of '", path, "' must end in .npy or .bin");
  return !path.ends_with(".bin");
}

Result<TensorFile> readTensorFile(const std::string &path,
                                  const TensorType &type) {
  Result<bool> isNpy = isNpyPath(path);
  GPUPRIM_TRY(isNpy);
  Result<std::string> contents = readInput(path, file_limit::tensor);
  GPUPRIM_TRY(contents);
  if (!*isNpy)
    return TensorFile{std::nullopt, std::move(*contents)};
  Result<npy::Array> array =
      npy::parse(std::move(*contents), getStoredType(type).getName());
  if (!array)
    return array.error().prefixed(getInputName(path), ": ");
  return TensorFile{array->header, std::move(array->data)};
}

Result<std::vector<int64_t>> inferDims(const TensorFile &file,
                                       const TensorType &type) {
  std::vector<int64_t> dims = type.shape;
  // The last axis of a 4-bit tensor counts bytes, which hides an odd extent.
  size_t hiddenAxes = type.elementBits < 8 ? 1 : 0;
  for (size_t dim = 0; dim < dims.size(); ++dim) {
    if (dims[dim] != runtime::dynamicDim)
      continue;
    std::optional<size_t> axis = type.physicalAxes[dim];
    if (file.header && axis && hiddenAxes == 0 && !type.hasGaps &&
        *axis >= file.header->shape.size())
      return makeError("expected a rank of at least ",
                       std::max(*axis + 1, dims.size()), ", found the shape ",
                       file.header->formatShape());
    if (!file.header || !axis ||
        *axis + hiddenAxes >= file.header->shape.size())
      return makeError("dim ", dim,
                       " is `?` and the file does not show it; give --dims");
    dims[dim] = file.header->shape[*axis];
  }
  return dims;
}

Result<npy::Header> getHeader(const TensorType &type, const TensorSize &size) {
  npy::Header header{getStoredType(type), size.physicalShape};
  std::optional<int64_t> bytes = header.getDataBytes();
  if (!bytes)
    return makeError("the shape ", header.formatShape(), " is too large");
  if (type.elementBits >= 8)
    return header;
  if (!header.shape.empty() && header.shape.back() % 2 == 0)
    header.shape.back() /= 2;
  else
    header.shape = {ceilDiv(*bytes, 2)};
  return header;
}

Status checkTensorFile(const TensorFile &file, const TensorType &type,
                       const TensorSize &size) {
  Result<npy::Header> expected = getHeader(type, size);
  GPUPRIM_TRY(expected);
  if (file.header)
    GPUPRIM_TRY(checkElementType(file.header->type, type));
  int64_t found = std::ssize(file.data);
  int64_t whole = *expected->getDataBytes();

  if (type.hasGaps) {
    if (int64_t least = std::min(whole, size.bytes); found < least)
      return makeError("expected at least ", least, " bytes, found ", found);
  } else if (!file.header) {
    if (found != whole && found != size.bytes)
      return makeError("expected ", whole, " bytes, found ", found);
  } else if (file.header->shape.size() != expected->shape.size() &&
             std::ranges::count(type.shape, runtime::dynamicDim) != 0) {
    // A `?` may have been read from the wrong axis.
    return makeError("expected a shape of rank ", expected->shape.size(),
                     ", found ", file.header->formatShape());
  } else if (file.header->shape != expected->shape) {
    return makeError("expected the ", type.layout.empty() ? "" : "physical ",
                     "shape ", expected->formatShape(),
                     type.layout.empty() ? "" : " of " + type.layout,
                     ", found ", file.header->formatShape());
  }
  return {};
}

} // namespace gpuprim
