#include "memory/aperture.h"

#include "error.h"

#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace rvx::kmd::ring {
namespace {

bool map_file(int fd, Extent in_file, std::byte *where) {
  return mmap(where, in_file.bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd,
              static_cast<off_t>(in_file.offset)) != MAP_FAILED;
}

} // namespace

Aperture::Aperture(int fd, Extent in_file, std::optional<unsigned> uio_map)
    : fd_(fd), in_file_(in_file), uio_map_(uio_map), whole_(reserve_addresses(in_file.bytes)) {
  if (in_file.offset % host_page_bytes() != 0)
    throw Error(RVX_ERROR_NO_DEVICE, "this host has pages of " + std::to_string(host_page_bytes()) +
                                         " bytes; load the firmware at a multiple of that, and correct `offset`");
  map({0, in_file.bytes}, whole_.get());
}

void Aperture::map(Extent extent, std::byte *where) const {
  const uint64_t into_page = extent.offset % host_page_bytes();
  const Extent pages{in_file_.offset + extent.offset - into_page,
                     round_up(into_page + extent.bytes, host_page_bytes())};
  where -= into_page;
  if (!(uio_map_ ? map_from_uio(pages, where) : map_file(fd_, pages, where)))
    throw_errno("cannot map the device's memory", RVX_ERROR_OUT_OF_MEMORY);
  // A core dump would otherwise make every page real.
  madvise(where, pages.bytes, MADV_DONTDUMP);
}

/// UIO takes an offset of n pages to mean the start of map n, and can map from nowhere else. So this maps all up to the
/// part's end, moves the part to its place, and drops the rest.
bool Aperture::map_from_uio(Extent in_map, std::byte *where) const {
  const Extent from_start{*uio_map_ * host_page_bytes(), in_map.end()};
  if (in_map.offset == 0)
    return map_file(fd_, from_start, where);
  Mapping all = reserve_addresses(in_map.end());
  if (!map_file(fd_, from_start, all.get()) ||
      mremap(all.get() + in_map.offset, in_map.bytes, in_map.bytes, MREMAP_MAYMOVE | MREMAP_FIXED, where) == MAP_FAILED)
    return false;
  all.get_deleter().bytes = in_map.offset; // the addresses that the part has left may be another thread's by now
  return true;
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
