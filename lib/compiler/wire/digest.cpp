#include "wire/digest.h"

#define XXH_INLINE_ALL
#include <cinttypes>
#include <cstdio>
#include <xxhash.h>

namespace rvx::compiler {

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  char text[digest_length + 1];
  std::snprintf(text, sizeof text, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
  return text;
}

} // namespace rvx::compiler
