// A .npy file is a magic string, a version, a length, a Python dictionary of
// that length, and the data.

#include "Npy.h"

#include "gpuprim/Support/Checked.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>
#include <utility>

namespace gpuprim::npy {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
/// NumPy's own limit. It also keeps the header that we write within format 1.
constexpr size_t maxAxes = 64;

struct StoredHeader {
  Header header;
  bool isBigEndian = false;
  bool isColumnMajor = false;
};

/// Drops `token` from the start of `text`, with the spaces before it.
bool consume(std::string_view &text, std::string_view token) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (!text.starts_with(token))
    return false;
  text.remove_prefix(token.size());
  return true;
}

bool consumeQuote(std::string_view &text) {
  return consume(text, "'") || consume(text, "\"");
}

bool consumeSize(std::string_view &text, int64_t &size) {
  auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), size);
  text.remove_prefix(end - text.data());
  return error == std::errc() && size >= 0;
}

/// Returns the text from the value of `key` on; empty if there is none.
std::string_view findValue(std::string_view text, std::string_view key) {
  size_t position = text.find(key);
  if (position == std::string_view::npos)
    return {};
  text.remove_prefix(position + key.size());
  return consumeQuote(text) && consume(text, ":") ? text : "";
}

bool parseType(std::string_view text, StoredHeader &stored) {
  if (!consumeQuote(text) || text.size() < 2 ||
      std::string_view("<>|=").find(text[0]) == std::string_view::npos)
    return false;
  stored.isBigEndian = text[0] == '>';
  Type &type = stored.header.type;
  type.kind = text[1];
  text.remove_prefix(2);
  return consumeSize(text, type.bytes) && type.bytes > 0 &&
         consumeQuote(text) &&
         std::string_view("bcfiuV").find(type.kind) != std::string_view::npos &&
         type.bytes <= 32;
}

bool parseShape(std::string_view text, std::vector<int64_t> &shape) {
  if (!consume(text, "("))
    return false;
  while (!consume(text, ")")) {
    if (shape.size() == maxAxes || !consumeSize(text, shape.emplace_back()))
      return false;
    // Python 2 marked long integers.
    consume(text, "L");
    consume(text, ",");
  }
  return true;
}

/// Names the value of `descr` that `text` starts with.
std::string describeType(std::string_view text) {
  if (consume(text, "["))
    return "a structured type";
  if (!consumeQuote(text))
    return "no type";
  auto isCode = [](unsigned char letter) {
    return std::isgraph(letter) != 0 && letter != '\'' && letter != '"';
  };
  text = text.substr(0, 16);
  return {text.begin(), std::ranges::find_if_not(text, isCode)};
}

Result<StoredHeader> parseDictionary(std::string_view text,
                                     std::string_view expectedType) {
  StoredHeader stored;
  if (std::string_view type = findValue(text, "descr");
      !parseType(type, stored))
    return makeError("expected ", expectedType, ", found ", describeType(type));
  std::string_view order = findValue(text, "fortran_order");
  stored.isColumnMajor = consume(order, "True");
  if ((!stored.isColumnMajor && !consume(order, "False")) ||
      !parseShape(findValue(text, "shape"), stored.header.shape))
    return makeError("its header lacks a valid order or shape");
  return stored;
}

/// Returns the dictionary's text, which the data follows.
Result<std::string_view> findDictionary(std::string_view file) {
  if (!file.starts_with(magic))
    return makeError("not a .npy file; raw bytes belong in a .bin file");
  constexpr size_t lengthAt = magic.size() + 2;
  uint32_t length = 0;
  if (file.size() < lengthAt + sizeof(length))
    return makeError("its header is cut short");
  int version = static_cast<uint8_t>(file[magic.size()]);
  if (version < 1 || version > 3)
    return makeError("expected .npy format 1, 2 or 3, found ", version);
  size_t lengthBytes = version == 1 ? 2 : 4;
  std::memcpy(&length, &file[lengthAt], lengthBytes);
  file.remove_prefix(lengthAt + lengthBytes);
  if (file.size() < length)
    return makeError("its header is cut short");
  return file.substr(0, length);
}

std::string toRowMajor(const std::string &data, const Header &header) {
  std::vector<int64_t> shape = header.shape;
  if (data.empty())
    return data;
  std::erase(shape, 1);
  std::vector<int64_t> strides;
  strides.reserve(shape.size());
  for (int64_t stride = header.type.bytes; int64_t extent : shape)
    strides.push_back(std::exchange(stride, stride * extent));

  std::string reordered;
  reordered.reserve(data.size());
  for (int64_t element = 0; reordered.size() < data.size(); ++element) {
    int64_t source = 0;
    int64_t rest = element;
    for (size_t dim = shape.size(); dim-- > 0; rest /= shape[dim])
      source += rest % shape[dim] * strides[dim];
    reordered.append(data, source, header.type.bytes);
  }
  return reordered;
}

} // namespace

std::string Type::getName() const {
  std::string bits = std::to_string(bytes * 8);
  switch (kind) {
  case 'b':
    return "bool";
  case 'c':
    return "complex" + bits;
  case 'f':
    return "float" + bits;
  case 'i':
    return "int" + bits;
  case 'u':
    return "uint" + bits;
  default:
    return "void" + bits;
  }
}

std::optional<int64_t> Header::getDataBytes() const {
  if (std::ranges::count(shape, 0) > 0)
    return 0;
  std::optional<int64_t> bytes = type.bytes;
  for (int64_t extent : shape)
    bytes = bytes ? checkedMul(*bytes, extent) : bytes;
  return bytes;
}

std::string Header::formatShape() const {
  std::string text;
  for (int64_t extent : shape)
    text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

Result<Array> parse(std::string file, std::string_view expectedType) {
  Result<std::string_view> dictionary = findDictionary(file);
  GPUPRIM_TRY(dictionary);
  Result<StoredHeader> stored = parseDictionary(*dictionary, expectedType);
  GPUPRIM_TRY(stored);
  const Header &header = stored->header;
  file.erase(0, dictionary->data() + dictionary->size() - file.data());
  std::optional<int64_t> bytes = header.getDataBytes();
  if (!bytes)
    return makeError("its shape ", header.formatShape(), " is too large");
  if (*bytes != std::ssize(file))
    return makeError("expected ", *bytes, " bytes of data for its shape ",
                     header.formatShape(), ", found ", file.size());

  if (stored->isBigEndian)
    for (auto at = file.begin(); at != file.end(); at += header.type.bytes)
      std::reverse(at, at + header.type.bytes);
  if (stored->isColumnMajor)
    file = toRowMajor(file, header);
  return Array{header, std::move(file)};
}

std::string serialize(const Header &header) {
  std::string text = "{'descr': '";
  text += header.type.bytes == 1 ? '|' : '<';
  text += header.type.kind + std::to_string(header.type.bytes) +
          "', 'fortran_order': False, 'shape': " + header.formatShape() + ", }";
  // Spaces and a newline bring the data to a multiple of 64 bytes.
  constexpr int64_t prefixBytes = magic.size() + 4;
  text.resize(roundUp(prefixBytes + std::ssize(text) + 1, 64) - prefixBytes,
              ' ');
  text.back() = '\n';

  std::string file(magic);
  file += {1, 0, static_cast<char>(text.size() & 0xFF),
           static_cast<char>(text.size() >> 8)};
  return file + text;
}

} // namespace gpuprim::npy
