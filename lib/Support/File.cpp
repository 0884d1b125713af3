// Reads and writes whole files through POSIX calls, which name their errors.

#include "gpuprim/Support/File.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>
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
    destination = fs::weakly_canonical(file.path, error);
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

  Status commit(const OutputFile &file) {
    if (temporary.empty()) {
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

Result<std::string> readFile(const std::string &path) {
  Stream stream(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!stream)
    return describeErrno("read", path);
  std::string contents;
  std::error_code error;
  if (uintmax_t size = fs::file_size(path, error); !error)
    contents.reserve(size);
  std::array<char, 1 << 16> chunk;
  while (size_t count = std::fread(chunk.data(), 1, chunk.size(), stream.get()))
    contents.append(chunk.data(), count);
  if (std::ferror(stream.get()))
    return describeErrno("read", path);
  return contents;
}

Status writeFiles(std::span<const OutputFile> files) {
  std::vector<PendingFile> pending(files.size());
  for (size_t i = 0; i < files.size(); ++i)
    GPUPRIM_TRY(pending[i].stage(files[i]));
  for (size_t i = 0; i < files.size(); ++i)
    GPUPRIM_TRY(pending[i].commit(files[i]));
  return {};
}

Status writeFile(const std::string &path, std::string_view contents) {
  OutputFile file{path, contents};
  return writeFiles({&file, 1});
}

} // namespace gpuprim
