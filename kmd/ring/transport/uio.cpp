#include "transport/uio.h"

#include "rvx/support/files.h"

#include <atomic>
#include <sys/stat.h>
#include <sys/sysmacros.h>

namespace rvx::kmd::ring {
namespace fs = std::filesystem;
namespace {

/// The folder of a character device's maps; empty for any other kind of file.
fs::path maps_in_sysfs(int fd) {
  struct stat status{};
  if (fstat(fd, &status) != 0 || !S_ISCHR(status.st_mode))
    return {};
  return "/sys/dev/char/" + std::to_string(major(status.st_rdev)) + ":" + std::to_string(minor(status.st_rdev)) +
         "/maps";
}

/// A container may have the device without its part of sysfs, so the name counts too.
bool is_uio(int fd, const fs::path &path) {
  const fs::path maps = maps_in_sysfs(fd);
  std::error_code ignored;
  return !maps.empty() &&
         (fs::exists(maps, ignored) || fs::canonical(path, ignored).filename().string().starts_with("uio"));
}

} // namespace

std::optional<UioPlace> find_uio_place(int fd, const description::Attachment &attachment) {
  if (attachment.map)
    return UioPlace{*attachment.map, attachment.offset};
  if (!is_uio(fd, attachment.memory))
    return {};
  // Without the key `map`, an offset means what it means to mmap, if it can.
  if (const uint64_t index = attachment.offset / host_page_bytes();
      index < description::uio_maps && attachment.offset % host_page_bytes() == 0)
    return UioPlace{static_cast<unsigned>(index), 0};
  return UioPlace{0, attachment.offset};
}

uint64_t uio_map_bytes(int fd, unsigned map) {
  const fs::path maps = maps_in_sysfs(fd);
  if (maps.empty())
    return 0;
  return std::strtoull(read_file(maps / ("map" + std::to_string(map)) / "size").value_or("").c_str(), nullptr, 0);
}

MappedRegister::MappedRegister(int fd, description::UioRegister where)
    : page_(fd, {where.offset / host_page_bytes() * host_page_bytes(), host_page_bytes()}, where.map),
      offset_(where.offset % host_page_bytes()) {}

void MappedRegister::write(uint32_t value) const {
  // On these two, C++'s fences do not order memory with registers.
#if defined(__aarch64__)
  __asm__ volatile("dsb st" : : : "memory");
#elif defined(__riscv)
  __asm__ volatile("fence" : : : "memory");
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
  *page_.at<volatile uint32_t>(offset_) = value;
}

} // namespace rvx::kmd::ring
