// The header around a FlatBuffer in a file, which exposes damage and newer
// formats.
#pragma once

#include "gpuprim/Support/Result.h"

#include <flatbuffers/flatbuffers.h>

#include <array>
#include <vector>

namespace gpuprim::bundle {

/// One kind of file.
struct Envelope {
  std::array<char, 8> magic;
  uint32_t version;
  /// What messages call such a file, and what writes one.
  std::string_view noun;
  std::string_view writer;

  template <typename Contents>
  std::string pack(const Contents &contents) const {
    flatbuffers::FlatBufferBuilder builder;
    builder.Finish(Contents::TableType::Pack(builder, &contents));
    return wrap(builder.GetBufferPointer(), builder.GetSize());
  }

  /// `isSound` checks what FlatBuffers' verifier does not.
  template <typename Contents, typename Table = typename Contents::TableType>
  Result<Contents> unpack(std::string_view file,
                          bool (*isSound)(const Table &) = nullptr) const {
    Result<std::vector<uint8_t>> payload = unwrap(file);
    if (!payload)
      return payload.error().as(ErrorKind::InvalidData);
    flatbuffers::Verifier verifier(payload->data(), payload->size());
    auto getRoot = [&] { return flatbuffers::GetRoot<Table>(payload->data()); };
    if (!verifier.VerifyBuffer<Table>(nullptr) ||
        (isSound && !isSound(*getRoot())))
      return makeError("the ", noun,
                       " is malformed: it does not fit the schema")
          .as(ErrorKind::InvalidData);
    Contents contents;
    getRoot()->UnPackTo(&contents);
    return contents;
  }

  std::string wrap(const uint8_t *payload, size_t size) const;
  /// Returns a copy of the payload, with the alignment that FlatBuffers needs.
  Result<std::vector<uint8_t>> unwrap(std::string_view file) const;
};

} // namespace gpuprim::bundle
