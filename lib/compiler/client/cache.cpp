// An entry is a folder with the products under their usual names, and a manifest that holds the rest of the reply and
// the digest of each product. Files are replaced whole and the manifest comes last, so no lock is needed.
#include "client/cache.h"

#include "client/trimming.h"
#include "client/workers.h"
#include "rvx/compiler/limits.h"
#include "rvx/support/files.h"
#include "rvx/support/log.h"
#include "rvx/support/options.h"
#include "wire/archive.h"
#include "wire/digest.h"

#include <algorithm>
#include <sys/resource.h>

namespace rvx::compiler {
namespace fs = std::filesystem;
namespace {

constexpr const char *manifest_name = "manifest";

struct Manifest {
  std::string key;
  Reply reply; ///< with each product's digest in place of its bytes
};

struct Product {
  const char *file;
  std::string &bytes;
};

std::vector<Product> products_of(Reply &reply) {
  if (auto *program = std::get_if<Program>(&reply.product))
    return {{"program.bc", program->bitcode}};
  if (auto *kernel = std::get_if<KernelArtifacts>(&reply.product))
    return {
        {"parallel.bc", kernel->parallel_bitcode}, {"kernel.so.o", kernel->object}, {"kernel.so", kernel->code.elf}};
  return {};
}

/// Empty if the cache is off, or has nowhere to go.
fs::path cache_root() {
  if (!options::kernel_cache())
    return {};
  for (const fs::path folder : {options::cache_folder(), options::xdg_cache_home()})
    if (!folder.empty())
      return folder / "pocl-rvx";
  const fs::path home = options::home();
  return home.empty() ? fs::path() : home / ".cache/pocl-rvx";
}

/// Refuses any other kind of file, since opening a FIFO or a device could block.
std::optional<std::string> read_regular_file(const fs::path &path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored))
    return std::nullopt;
  Result<std::string> content = read_file(path, limits::binary_bytes);
  return content ? std::optional(std::move(*content)) : std::nullopt;
}

bool is_unchanged(const Dependency &dependency) {
  std::error_code ignored;
  if (dependency.digest.empty()) // a place where a header was looked for and not found
    return !fs::exists(dependency.path, ignored);
  const std::optional<std::string> content = read_regular_file(dependency.path);
  return content && digest(*content) == dependency.digest;
}

bool write_file(const fs::path &path, std::string_view content) {
  // Writing past `ulimit -f` would raise SIGXFSZ, which kills the application.
  rlimit largest{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(RLIMIT_FSIZE, &largest);
  return content.size() <= largest.rlim_cur && replace_file(path, content);
}

} // namespace

CacheEntry::CacheEntry(const fs::path &group, std::string_view inputs) {
  const fs::path root = cache_root();
  if (root.empty())
    return;
  key_ = digest(compiler_identity() + digest(inputs));
  folder_ = root / group / key_;
}

std::optional<Reply> CacheEntry::load() const {
  if (folder_.empty())
    return std::nullopt;
  std::optional<Reply> reply = read_and_check();
  RVX_LOG(Debug, reply ? "found in the cache: " : "not in the cache: ", folder_.string());
  if (reply)
    note_use(folder_);
  return reply;
}

std::optional<Reply> CacheEntry::read_and_check() const {
  const std::optional<std::string> text = read_regular_file(folder_ / manifest_name);
  if (!text || text->size() < digest_length)
    return std::nullopt;
  const std::string_view body = std::string_view(*text).substr(digest_length);
  std::optional<Manifest> manifest = text->starts_with(digest(body)) ? decode<Manifest>(body) : std::nullopt;
  if (!manifest || manifest->key != key_ || !std::ranges::all_of(manifest->reply.dependencies, is_unchanged))
    return std::nullopt;
  for (const Product &product : products_of(manifest->reply)) {
    std::optional<std::string> bytes = read_regular_file(folder_ / product.file);
    if (!bytes || digest(*bytes) != product.bytes)
      return std::nullopt;
    product.bytes = std::move(*bytes);
  }
  return std::move(manifest->reply);
}

void CacheEntry::store(Reply reply) const {
  if (folder_.empty())
    return;
  // Whoever finds the entry later spends no time on compiling.
  if (KernelCode *code = kernel_code_of(reply))
    code->compile_seconds = 0;
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  for (const Product &product : products_of(reply)) {
    if (!write_file(folder_ / product.file, product.bytes))
      return;
    product.bytes = digest(product.bytes);
  }
  const std::string body = encode(key_, reply);
  write_file(folder_ / manifest_name, digest(body) + body);
  trim_cache(cache_root(), folder_);
}

} // namespace rvx::compiler
