// A record is an entry of the cache like any other: it has a checksum, is replaced whole, and is trimmed with the rest.
#include "client/cache.h"
#include "wire/archive.h"
#include "wire/digest.h"

namespace rvx::compiler {
namespace {

/// Part of each record's key, so a record of another version is never found. Raise it when their meaning changes.
constexpr uint32_t record_version = 1;

CacheEntry entry_of(std::string_view kernel_key) { return {"learnt", encode(record_version, std::string(kernel_key))}; }

} // namespace

std::string kernel_key(const Target &target, const Program &program, std::string_view kernel) {
  return digest(encode(target, program.key, std::string(kernel)));
}

std::string merge_key(const std::vector<std::string> &parts, const fusion::Recipe &recipe, const Variant &variant) {
  return digest(encode(parts, recipe, variant));
}

FusionRecord load_fusion_record(std::string_view kernel_key) {
  std::optional<Reply> reply = entry_of(kernel_key).load();
  auto *record = reply ? std::get_if<FusionRecord>(&reply->product) : nullptr;
  return record ? std::move(*record) : FusionRecord();
}

void store_fusion_record(std::string_view kernel_key, FusionRecord record) {
  entry_of(kernel_key).store({std::move(record)});
}

} // namespace rvx::compiler
