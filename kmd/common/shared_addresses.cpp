#include "shared_addresses.h"

#include "error.h"
#include "mapping.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <mutex>

namespace rvx::kmd {
namespace {

/// The mappings that this process has now, by rising address.
std::vector<Extent> host_mappings() {
  std::vector<Extent> mappings;
  const std::unique_ptr<FILE, int (*)(FILE *)> maps(std::fopen("/proc/self/maps", "re"), std::fclose);
  for (uint64_t start = 0, end = 0;
       maps && std::fscanf(maps.get(), "%" SCNx64 "-%" SCNx64 "%*[^\n]", &start, &end) == 2;)
    mappings.push_back(between(start, end));
  return mappings;
}

} // namespace

/// A range of addresses in which we choose. It is not reserved as a whole, since `ulimit -v` would count that. So the
/// rest of the process may map there too, and the host's kernel has the last word on each choice.
class AddressWindow {
public:
  explicit AddressWindow(Extent range) {
    uint64_t next = range.offset;
    const auto give_until = [&](uint64_t end) {
      end = std::min(end, range.end()) / host_page_bytes() * host_page_bytes();
      if (end > next)
        free_.give(between(next, end));
    };
    for (const Extent mapping : host_mappings()) {
      give_until(mapping.offset);
      next = std::max(next, round_up(mapping.end(), host_page_bytes()));
    }
    give_until(range.end());
  }

  /// Null if there is no room.
  SharedAddresses reserve(size_t bytes) {
    const std::lock_guard lock(mutex_);
    // Addresses that turn out to be someone else's are not tried again.
    while (const std::optional<Extent> choice = free_.take(bytes)) {
      auto *wanted = reinterpret_cast<std::byte *>(choice->offset);
      if (Mapping got = reserve_addresses(bytes, wanted); got.get() == wanted)
        return {got.release(), {bytes, this}};
    }
    return {};
  }

  void give_back(Extent addresses) {
    const std::lock_guard lock(mutex_);
    free_.give(addresses);
  }

private:
  std::mutex mutex_;
  ExtentAllocator free_;
};

namespace {

AddressWindow &window_at(Extent range) {
  // Never destroyed, since allocations may be freed while the process exits.
  static auto &mutex = *new std::mutex;
  static auto &windows = *new std::map<uint64_t, AddressWindow>;
  const std::lock_guard lock(mutex);
  return windows.try_emplace(range.offset, range).first->second;
}

} // namespace

void ReleaseAddresses::operator()(std::byte *start) const {
  Unmap{bytes}(start);
  if (window)
    window->give_back({reinterpret_cast<uintptr_t>(start), bytes});
}

SharedAddresses reserve_shared_addresses(const AddressLayout &layout, size_t bytes) {
  bytes = round_up(bytes, host_page_bytes());
  // Sanitizers and Valgrind work best with the host's own choice.
  if (Mapping chosen = reserve_addresses(bytes);
      layout.suits_an_allocation({reinterpret_cast<uintptr_t>(chosen.get()), bytes}))
    return {chosen.release(), {bytes}};
  for (const Extent range : layout.windows)
    if (SharedAddresses found = window_at(range).reserve(bytes))
      return found;
  throw Error(RVX_ERROR_OUT_OF_MEMORY, "this process has no " + std::to_string(bytes / mib) +
                                           " MiB of free addresses below " + hex(layout.end) +
                                           ", where the device's page tables end");
}

} // namespace rvx::kmd
