#include "client/binary.h"

#include "rvx/compiler/limits.h"
#include "wire/digest.h"
#include "wire/messages.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace rvx::compiler {
namespace {

constexpr std::string_view magic = "RVXPROG\n";
constexpr std::string_view bitcode_magic = "BC\xc0\xde";
/// A binary without machine code is written as version 1, so that every release reads it.
constexpr uint32_t portable_version = 1, native_version = 2;
constexpr std::array stored_kinds{ProgramKind::Object, ProgramKind::Library, ProgramKind::Executable};

/// Follows the magic. After it come the bitcode, any machine code, and the digest of all that precedes the digest.
struct BinaryHeader {
  uint32_t version;
  uint32_t kind; ///< an index into stored_kinds
  uint64_t bitcode_bytes;
};
static_assert(std::endian::native == std::endian::little && sizeof(BinaryHeader) == 16);

constexpr size_t bitcode_offset = magic.size() + sizeof(BinaryHeader);

tl::unexpected<Error> invalid(const std::string &reason) { return refusal(Error::Kind::InvalidBinary, reason); }

} // namespace

std::string join_binary(const BinaryContent &content) {
  const auto kind = static_cast<uint32_t>(std::ranges::find(stored_kinds, content.kind) - stored_kinds.begin());
  const BinaryHeader header{content.native.empty() ? portable_version : native_version, kind, content.bitcode.size()};
  std::string binary(magic);
  binary.append(reinterpret_cast<const char *>(&header), sizeof header).append(content.bitcode).append(content.native);
  return binary + digest(binary);
}

std::string save_binary(const Program &program) { return join_binary({program.kind, program.bitcode}); }

Outcome<BinaryContent> parse_binary(std::string_view binary) {
  if (binary.size() > limits::binary_bytes)
    return invalid("the binary is larger than the limit of " + std::to_string(limits::binary_bytes) + " bytes");
  if (binary.starts_with(bitcode_magic) && binary.size() % sizeof(uint32_t) == 0)
    return BinaryContent{ProgramKind::Executable, binary};
  if (!binary.starts_with(magic))
    return invalid("this is neither a pocl-rvx program binary nor LLVM bitcode");
  if (binary.size() < bitcode_offset + digest_length)
    return invalid("the program binary is truncated");

  BinaryHeader header{};
  std::memcpy(&header, binary.data() + magic.size(), sizeof header);
  if (header.version != portable_version && header.version != native_version)
    return invalid("the program binary has format version " + std::to_string(header.version) + ", and pocl-rvx " +
                   RVX_VERSION " reads versions up to " + std::to_string(native_version));
  if (header.bitcode_bytes > binary.size() - bitcode_offset - digest_length)
    return invalid("the program binary is truncated");
  const size_t native_offset = bitcode_offset + header.bitcode_bytes;
  const size_t checked = header.version == native_version ? binary.size() - digest_length : native_offset;
  if (binary.substr(checked) != digest(binary.substr(0, checked)) || header.kind >= stored_kinds.size())
    return invalid("the program binary is corrupt: its checksum does not match");
  return BinaryContent{stored_kinds[header.kind], binary.substr(bitcode_offset, header.bitcode_bytes),
                       binary.substr(native_offset, checked - native_offset)};
}

Outcome<ProgramKind> inspect_binary(std::string_view binary) {
  return parse_binary(binary).map([](const BinaryContent &content) { return content.kind; });
}

} // namespace rvx::compiler
