#include "memory/aperture.h"

#include "error.h"

#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>

namespace rvx::kmd::ring {

void Unmap::operator()(std::byte *start) const { munmap(start, bytes); }

Mapping reserve_addresses(size_t bytes) {
  void *start = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    throw_errno("the host refused " + std::to_string(bytes / mib) +
                    " MiB of address space (raise ulimit -v or vm.max_map_count, or lower global_memory)",
                RVX_ERROR_OUT_OF_MEMORY);
  return {static_cast<std::byte *>(start), Unmap{bytes}};
}

Aperture::Aperture(int fd, Extent in_file) : fd_(fd), in_file_(in_file), whole_(reserve_addresses(in_file.bytes)) {
  map({0, in_file.bytes}, whole_.get());
}

void Aperture::map(Extent extent, std::byte *where) const {
  const auto offset = static_cast<off_t>(in_file_.offset + extent.offset);
  if (mmap(where, extent.bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd_, offset) == MAP_FAILED)
    throw_errno("cannot map the device's memory", RVX_ERROR_OUT_OF_MEMORY);
  // A core dump would otherwise make every page real.
  madvise(where, extent.bytes, MADV_DONTDUMP);
}

bool Aperture::discard(Extent extent) const {
  int result = 0;
  do
    result = fallocate(fd_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                       static_cast<off_t>(in_file_.offset + extent.offset), static_cast<off_t>(extent.bytes));
  while (result != 0 && errno == EINTR);
  return result == 0;
}

void Aperture::clear(Extent extent) const {
  if (!discard(extent))
    std::memset(at(extent.offset), 0, extent.bytes);
}

} // namespace rvx::kmd::ring
