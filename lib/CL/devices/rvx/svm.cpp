#include "svm.h"

namespace rvx::umd {
namespace {

struct Registry {
  struct Entry {
    const Context *context;
    SvmRange range;
  };
  std::mutex mutex;
  std::map<uint64_t, Entry> by_address;
};

Registry &registry() {
  static Registry &one = *new Registry;
  return one;
}

} // namespace

void *allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t size) {
  Context &owner = Context::of(context);
  const auto buffer = Buffer::create_svm(owner, size);
  if (!buffer)
    return nullptr;
  const Place place = *(*buffer)->place_on(0);
  if (reinterpret_cast<uint64_t>(place.host) != place.address)
    return nullptr;
  const std::lock_guard lock(registry().mutex);
  registry().by_address[place.address] = {&owner, {place.address, size, *buffer, (flags & CL_MEM_READ_ONLY) != 0}};
  return place.host;
}

void free_svm(void *pointer) {
  std::unique_lock lock(registry().mutex);
  const auto removed = registry().by_address.extract(reinterpret_cast<uint64_t>(pointer));
  lock.unlock();
}

std::optional<SvmRange> find_svm(const Context &context, uint64_t address) {
  const std::lock_guard lock(registry().mutex);
  const auto after = registry().by_address.upper_bound(address);
  if (after == registry().by_address.begin())
    return std::nullopt;
  const auto &[owner, range] = std::prev(after)->second;
  if (owner != &context || address - range.address >= range.size)
    return std::nullopt;
  return range;
}

std::vector<SvmRange> all_svm(const Context &context) {
  const std::lock_guard lock(registry().mutex);
  std::vector<SvmRange> ranges;
  for (const auto &[address, entry] : registry().by_address)
    if (entry.context == &context)
      ranges.push_back(entry.range);
  return ranges;
}

} // namespace rvx::umd
