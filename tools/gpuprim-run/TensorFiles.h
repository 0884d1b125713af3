// Relates tensors to their files: a .npy holds the physical tensor, and a .bin
// its bytes.
#pragma once

#include "Npy.h"

#include "gpuprim/Runtime/Function.h"

namespace gpuprim {

struct TensorFile {
  /// Nothing for a .bin file.
  std::optional<npy::Header> header;
  std::string data;
};

/// A name without an extension, such as a pipe's, counts as .npy. Fails for any
/// extension but .npy and .bin.
Result<bool> isNpyPath(const std::string &path);

/// Reads the file for an argument of `type`, but leaves it to `checkTensorFile`
/// whether they match.
Result<TensorFile> readTensorFile(const std::string &path,
                                  const runtime::TensorType &type);

/// Returns the logical dims, with each `?` taken from the file's shape.
Result<std::vector<int64_t>> inferDims(const TensorFile &file,
                                       const runtime::TensorType &type);

/// Returns the array that holds a tensor. A type that NumPy lacks is held as
/// unsigned words, and a 4-bit type two to a byte.
Result<npy::Header> getHeader(const runtime::TensorType &type,
                              const runtime::TensorSize &size);

/// Checks that `file` holds such a tensor. One with gaps may be part of any
/// larger array.
Status checkTensorFile(const TensorFile &file, const runtime::TensorType &type,
                       const runtime::TensorSize &size);

} // namespace gpuprim
