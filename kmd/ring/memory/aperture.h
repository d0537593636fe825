#pragma once

#include "extent_allocator.h"
#include "mapping.h"

namespace rvx::kmd::ring {

/// A device's memory as the host sees it: a part of a file that starts with the firmware. Offsets count from there.
class Aperture {
public:
  /// `fd` must outlive the aperture. If it is a UIO device, `in_file` is a part of its map `uio_map`.
  Aperture(int fd, Extent in_file, std::optional<unsigned> uio_map = {});

  uint64_t bytes() const { return in_file_.bytes; }

  template <typename T = std::byte>
  T *at(uint64_t offset) const {
    return reinterpret_cast<T *>(whole_.get() + offset);
  }

  /// Shows `extent` a second time, over reserved addresses, with the rest of the host's pages that it lies in. `where`
  /// must be as far into such a page as the extent's start is.
  void map(Extent extent, std::byte *where) const;

  /// Gives the memory back to the host, after which it reads as zero. False if the file cannot do that.
  bool discard(Extent extent) const;

  /// Makes the memory read as zero, by whichever means.
  void clear(Extent extent) const;

private:
  bool map_from_uio(Extent in_map, std::byte *where) const;

  int fd_;
  Extent in_file_;
  std::optional<unsigned> uio_map_;
  Mapping whole_;
};

} // namespace rvx::kmd::ring
