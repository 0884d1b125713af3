// Wraps a bundle's FlatBuffer in a header that exposes damage and newer
// formats.

#include "gpuprim/Bundle/Bundle.h"

#include <zlib.h>

#include <array>
#include <bit>
#include <cstring>

namespace gpuprim::bundle {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::array<char, 8> magic = {'G', 'P', 'U', 'P', 'R', 'I', 'M', '\0'};

struct Header {
  std::array<char, 8> magic;
  uint32_t version;
  uint32_t checksum;
  uint64_t payloadBytes;
};

uint32_t computeChecksum(const uint8_t *data, size_t size) {
  return static_cast<uint32_t>(crc32_z(0, data, size));
}

/// FlatBuffers asserts on a buffer of 2 GiB, so stay well below that.
Status checkSize(const BundleT &bundle) {
  constexpr size_t limit = size_t{7} << 28;
  size_t bytes = 0;
  for (const auto &target : bundle.targets) {
    for (const auto &kernel : target->kernels)
      bytes += kernel->binary.size();
    for (const auto &function : target->functions)
      for (const auto &constant : function->constants)
        bytes += constant->data.size();
  }
  if (bytes > limit)
    return makeError("a bundle holds at most ", limit,
                     " bytes of kernels and constants, but this one has ",
                     bytes);
  return {};
}

Result<Header> readHeader(std::string_view file) {
  if (!file.starts_with(std::string_view(magic.data(), magic.size())))
    return makeError("not a gpuprim bundle; gpuprim-compile writes one");
  Header header{};
  if (file.size() < sizeof(header))
    return makeError("the bundle is cut short in its header");
  std::memcpy(&header, file.data(), sizeof(header));
  if (header.version != formatVersion)
    return makeError("the bundle has format version ", header.version,
                     ", but this runtime reads version ", formatVersion);
  size_t found = file.size() - sizeof(header);
  if (found != header.payloadBytes)
    return makeError("the bundle is ",
                     found < header.payloadBytes ? "cut short" : "too long",
                     ": expected ", header.payloadBytes,
                     " bytes after its header, found ", found);
  return header;
}

} // namespace

Result<std::string> seal(const BundleT &bundle) {
  GPUPRIM_TRY(verify(bundle));
  GPUPRIM_TRY(checkSize(bundle));
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(Bundle::Pack(builder, &bundle));
  const uint8_t *payload = builder.GetBufferPointer();
  size_t size = builder.GetSize();

  Header header{magic, formatVersion, computeChecksum(payload, size), size};
  std::string file(sizeof(header) + size, '\0');
  std::memcpy(file.data(), &header, sizeof(header));
  std::memcpy(file.data() + sizeof(header), payload, size);
  return file;
}

Result<BundleT> unseal(std::string_view file) {
  Result<Header> header = readHeader(file);
  GPUPRIM_TRY(header);
  // The copy has the alignment that FlatBuffers needs.
  std::vector<uint8_t> payload(file.begin() + sizeof(Header), file.end());
  if (computeChecksum(payload.data(), payload.size()) != header->checksum)
    return makeError("the bundle is damaged: its checksum does not match");
  if (payload.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    return makeError("the bundle is malformed: it has 2 GiB or more");
  flatbuffers::Verifier verifier(payload.data(), payload.size());
  if (!VerifyBundleBuffer(verifier))
    return makeError("the bundle is malformed: it does not fit the schema");

  BundleT bundle;
  GetBundle(payload.data())->UnPackTo(&bundle);
  GPUPRIM_TRY(verify(bundle));
  return bundle;
}

} // namespace gpuprim::bundle
