// Reads and writes whole files through POSIX calls, which name their errors.

#include "gpuprim/Support/File.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>
#include <set>
#include <utility>
#include <vector>

namespace fs = std::filesystem;

namespace gpuprim {
namespace {

using Stream = std::unique_ptr<FILE, int (*)(FILE *)>;

Error describeErrno(std::string_view action, const std::string &path) {
  std::string cause = std::generic_category().message(errno);
  return makeError("cannot ", action, " '", path, "': ", cause);
}

Status writeAndClose(FILE *stream, const OutputFile &file) {
  size_t size = file.contents.size();
  bool isWritten =
      size == 0 || std::fwrite(file.contents.data(), 1, size, stream) == size;
  if (std::fclose(stream) != 0 || !isWritten)
    return describeErrno("write", file.path);
  return {};
}

/// A file on its way to its final place. It is removed unless committed.
class PendingFile {
public:
  PendingFile() = default;
  PendingFile(const PendingFile &) = delete;
  PendingFile &operator=(const PendingFile &) = delete;
  ~PendingFile() {
    if (!temporary.empty())
      unlink(temporary.c_str());
  }

  Status stage(const OutputFile &file) {
    struct stat existing{};
    bool exists = stat(file.path.c_str(), &existing) == 0;
    if (exists && S_ISDIR(existing.st_mode))
      return makeError("cannot write '", file.path, "': it is a folder");
    if (exists && !S_ISREG(existing.st_mode))
      return {};

    std::error_code error;
    destination = fs::weakly_canonical(fs::path(".") / file.path, error);
    if (error)
      return makeError("cannot write '", file.path, "': ", error.message());
    fs::path name = destination.parent_path() /
                    (".gpuprim-" + std::to_string(std::random_device()()));
    FILE *stream = std::fopen(name.c_str(), "wbxe");
    if (!stream)
      return describeErrno("write", file.path);
    temporary = name;
    if (exists)
      fchmod(fileno(stream), existing.st_mode & ACCESSPERMS);
    return writeAndClose(stream, file);
  }

  bool isDirect() const { return destination.empty(); }
  const fs::path &getDestination() const { return destination; }

  Status commit(const OutputFile &file) {
    if (isDirect()) {
      FILE *stream = std::fopen(file.path.c_str(), "wbe");
      return stream ? writeAndClose(stream, file)
                    : describeErrno("write", file.path);
    }
    if (std::rename(temporary.c_str(), destination.c_str()) != 0)
      return describeErrno("write", file.path);
    temporary.clear();
    return {};
  }

private:
  fs::path temporary;
  fs::path destination;
};

} // namespace

Result<std::string> readFile(const std::string &path, int64_t maxBytes) try {
  Stream stream(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!stream)
    return describeErrno("read", path);
  auto refuse = [&] {
    return makeError("cannot read '", path, "': it is over the limit of ",
                     maxBytes >> 20, " MiB");
  };
  std::string contents;
  std::error_code error;
  if (uintmax_t size = fs::file_size(path, error); !error) {
    if (std::cmp_greater(size, maxBytes))
      return refuse();
    contents.reserve(size);
  }
  std::array<char, 1 << 16> chunk;
  while (size_t count =
             std::fread(chunk.data(), 1, chunk.size(), stream.get())) {
    if (std::cmp_greater(contents.size() + count, maxBytes))
      return refuse();
    contents.append(chunk.data(), count);
  }
  if (std::ferror(stream.get()))
    return describeErrno("read", path);
  return contents;
} catch (const std::bad_alloc &) {
  return makeError("cannot read '", path, "': it does not fit in memory");
}

Status writeFiles(std::span<const OutputFile> files) {
  std::vector<PendingFile> pending(files.size());
  std::set<fs::path> destinations;
  for (size_t i = 0; i < files.size(); ++i) {
    GPUPRIM_TRY(pending[i].stage(files[i]));
    if (!pending[i].isDirect() &&
        !destinations.insert(pending[i].getDestination()).second)
      return makeError("two outputs cannot both go to '", files[i].path, "'");
  }
  // Pipes and devices come first, since they can still fail.
  for (bool isDirect : {true, false})
    for (size_t i = 0; i < files.size(); ++i)
      if (pending[i].isDirect() == isDirect)
        GPUPRIM_TRY(pending[i].commit(files[i]));
  return {};
}

Status writeFile(const std::string &path, std::string_view contents) {
  OutputFile file{path, contents};
  return writeFiles({&file, 1});
}

} // namespace gpuprim
