// Reads whole files through C's streams, whose errors name their cause.

#include "gpuprim/Support/File.h"

#include <sys/stat.h>

#include <array>
#include <memory>
#include <system_error>
#include <utility>

namespace gpuprim {

template <typename... Parts>
static Error refuseToRead(const std::string &name, ErrorKind kind,
                          const Parts &...cause) {
  return makeError("cannot read '", name, "': ", cause...).as(kind);
}

Result<std::string> readStream(FILE *stream, const std::string &name,
                               int64_t maxBytes) try {
  auto refuseSize = [&] {
    return refuseToRead(name, ErrorKind::InvalidArgument,
                        "it is over the limit of ", maxBytes >> 20, " MiB");
  };
  std::string contents;
  if (struct stat file{};
      fstat(fileno(stream), &file) == 0 && S_ISREG(file.st_mode)) {
    if (file.st_size > maxBytes)
      return refuseSize();
    contents.reserve(file.st_size);
  }
  std::array<char, 1 << 16> chunk;
  while (std::feof(stream) == 0) {
    size_t count = std::fread(chunk.data(), 1, chunk.size(), stream);
    if (std::ferror(stream) != 0)
      return refuseToRead(name, ErrorKind::NotFound,
                          std::generic_category().message(errno));
    if (std::cmp_greater(contents.size() + count, maxBytes))
      return refuseSize();
    contents.append(chunk.data(), count);
  }
  return contents;
} catch (const std::bad_alloc &) {
  return refuseToRead(name, ErrorKind::OutOfMemory,
                      "it does not fit in memory");
}

Result<std::string> readFile(const std::string &path, int64_t maxBytes) {
  std::unique_ptr<FILE, int (*)(FILE *)> stream(std::fopen(path.c_str(), "rbe"),
                                                std::fclose);
  if (!stream)
    return refuseToRead(path, ErrorKind::NotFound,
                        std::generic_category().message(errno));
  return readStream(stream.get(), path, maxBytes);
}

} // namespace gpuprim
