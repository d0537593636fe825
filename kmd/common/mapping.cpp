#include "mapping.h"

#include "error.h"

#include <sys/mman.h>
#include <unistd.h>

namespace rvx::kmd {

uint64_t host_page_bytes() {
  static const auto bytes = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  return bytes;
}

void Unmap::operator()(std::byte *start) const { munmap(start, bytes); }

Mapping reserve_addresses(size_t bytes, std::byte *wanted) {
  void *start = mmap(wanted, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    throw_errno("the host refused " + std::to_string(bytes / mib) +
                    " MiB of address space (raise ulimit -v or vm.max_map_count, or lower global_memory)",
                RVX_ERROR_OUT_OF_MEMORY);
  return {static_cast<std::byte *>(start), Unmap{bytes}};
}

} // namespace rvx::kmd
