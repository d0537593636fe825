#include "memory/svm.h"

namespace rvx::umd {
namespace {

struct Registry {
  struct Entry {
    const Context *context;
    SvmRange range;
  };
  using Entries = std::map<uint64_t, Entry>;

  Mutex mutex;
  Entries by_address GUARDED_BY(mutex);
};

Registry &registry() {
  static Registry &one = *new Registry;
  return one;
}

} // namespace

void *allocate_svm(Context &owner, size_t size, bool is_read_only) {
  const auto buffer = Buffer::create_svm(owner, size);
  if (!buffer)
    return nullptr;
  const Place place = *(*buffer)->place_on(0);
  if (reinterpret_cast<uint64_t>(place.host) != place.address)
    return nullptr;
  const Lock lock(registry().mutex);
  registry().by_address[place.address] = {&owner, {place.address, size, *buffer, is_read_only}};
  return place.host;
}

void free_svm(void *pointer) {
  Registry::Entries::node_type removed; // so that the memory is freed after the lock is released
  const Lock lock(registry().mutex);
  removed = registry().by_address.extract(reinterpret_cast<uint64_t>(pointer));
}

std::optional<SvmRange> find_svm(const Context &context, uint64_t address) {
  const Lock lock(registry().mutex);
  const auto after = registry().by_address.upper_bound(address);
  if (after == registry().by_address.begin())
    return std::nullopt;
  const auto &[owner, range] = std::prev(after)->second;
  if (owner != &context || address - range.address >= range.size)
    return std::nullopt;
  return range;
}

std::vector<SvmRange> all_svm(const Context &context) {
  const Lock lock(registry().mutex);
  std::vector<SvmRange> ranges;
  for (const auto &[address, entry] : registry().by_address)
    if (entry.context == &context)
      ranges.push_back(entry.range);
  return ranges;
}

} // namespace rvx::umd
