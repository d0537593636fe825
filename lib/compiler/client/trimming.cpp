// Measuring the whole cache takes too long to do at each store, and a running total would need a lock that all
// processes share. So each store draws a lot, with a chance that is in proportion to its size, and trimming leaves room
// for all that is stored until the next one wins. A process that is reading a deleted entry compiles it again.
#include "client/trimming.h"

#include "rvx/support/log.h"
#include "wire/digest.h"

#include <algorithm>
#include <vector>

namespace rvx::compiler {
namespace fs = std::filesystem;
namespace {

/// Trimming leaves an eighth of the limit free, and comes 16 times on average while that fills. So the chance that the
/// cache passes its limit in between is about e^-16.
constexpr uint64_t free_share = 8, trims_per_free_share = 16;

/// Files and folders take whole blocks of the disk, and most of ours are small.
constexpr uint64_t block_bytes = 4096;

/// A larger limit is as good as none, and would overflow as a number of bytes.
constexpr uint64_t largest_mebibytes = uint64_t{1} << 40;

struct Entry {
  fs::file_time_type last_use;
  uint64_t bytes;
  fs::path folder;
};

uint64_t bytes_of(const fs::path &entry) {
  uint64_t blocks = 1;
  std::error_code problem;
  for (fs::directory_iterator file(entry, problem), end; file != end; file.increment(problem))
    if (const uintmax_t size = file->file_size(problem); !problem)
      blocks += (size + block_bytes - 1) / block_bytes;
  return blocks * block_bytes;
}

/// An entry is named after its key. Nothing else in the folder is ours to delete, and links are not followed.
bool is_entry(const fs::directory_entry &folder) {
  const std::string name = folder.path().filename();
  std::error_code ignored;
  return name.size() == digest_length && name.find_first_not_of("0123456789abcdef") == std::string::npos &&
         !folder.is_symlink(ignored) && folder.is_directory(ignored);
}

/// It goes on past a folder that another process has just deleted, which a recursive_directory_iterator would not.
void find_entries(const fs::path &group, std::vector<Entry> &entries) {
  std::error_code problem;
  for (fs::directory_iterator child(group, problem), end; child != end; child.increment(problem))
    if (is_entry(*child))
      entries.push_back({child->last_write_time(problem), bytes_of(*child), *child});
    else if (!child->is_symlink(problem) && child->is_directory(problem))
      find_entries(*child, entries);
}

} // namespace

void trim_cache(const fs::path &root, const fs::path &entry) {
  const uint64_t limit = std::min(options::cache_size(), largest_mebibytes) << 20;
  // The entry's name is a digest, so its hash serves as the lot.
  if (fs::hash_value(entry.filename()) % (limit / free_share / trims_per_free_share) >= bytes_of(entry))
    return;
  std::vector<Entry> entries;
  find_entries(root, entries);
  std::ranges::sort(entries, std::greater(), &Entry::last_use);
  uint64_t bytes = 0;
  for (const Entry &each : entries) {
    if (bytes += each.bytes; bytes <= limit - limit / free_share)
      continue;
    RVX_LOG(Debug, "trimmed from the cache: ", each.folder.string());
    std::error_code ignored;
    fs::remove_all(each.folder, ignored);
    // Each kernel's name has a folder. This fails, as it should, while another entry is in it.
    fs::remove(each.folder.parent_path(), ignored);
  }
}

void note_use(const fs::path &entry) {
  std::error_code ignored;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
}

} // namespace rvx::compiler
