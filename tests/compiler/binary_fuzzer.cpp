// The two parsers that run in the application's own process: program binaries, and the outline of SPIR-V.
#include "client/binary.h"
#include "client/spirv.h"
#include "wire/digest.h"

#include <cstdlib>

using namespace rvx::compiler;

namespace {

void require(bool holds) {
  if (!holds)
    std::abort();
}

void try_binary(std::string_view bytes) {
  const Outcome<BinaryContent> content = parse_binary(bytes);
  if (!content)
    return require(!content.error().log.empty());
  const bool is_plain_bitcode = content->bitcode.size() == bytes.size();
  require(is_plain_bitcode || save_binary({content->kind, std::string(content->bitcode)}) == bytes);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char *>(data), size);
  try_binary(bytes);
  // With the checksum mended, mutations reach what is checked after it.
  const std::string body(bytes.substr(0, size > digest_length ? size - digest_length : 0));
  try_binary(body + digest(body));

  if (const auto constants = inspect_spirv(bytes))
    require(inspect_spirv(specialize_spirv(bytes, *constants).value()).value().size() == constants->size());
  return 0;
}
