#include "window.h"

#include "device_list.h"
#include "error.h"
#include "host.h"
#include "rvx_agent.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

namespace rvx::kmd::agent {
namespace {

constexpr uint64_t mib = 1 << 20, gib = 1 << 30;

/// Below the end of Sv39, and where neither a program nor qemu-riscv64 has anything of its own. The second place is for
/// an application with AddressSanitizer, whose shadow memory covers the first.
constexpr uint64_t window_starts[] = {wire::hart_memory_end, uint64_t{1} << 45};

/// The unused bytes on each side of an allocation: a sixteenth of its size, within these bounds.
constexpr uint64_t guard_divisor = 16, least_guard_bytes = 64 << 10, most_guard_bytes = 2 * mib;

uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

/// Addresses cost nothing. The ample room is for guards, mirrors and the holes that freed buffers leave.
uint64_t window_bytes(uint64_t global_memory_bytes, bool is_shared) {
  constexpr uint64_t room_for_each_byte = 3, room_for_small_buffers = 16 * gib, share_of_the_limit = 3;
  uint64_t bytes = room_for_each_byte * global_memory_bytes + room_for_small_buffers;
  if (rlimit limit{}; is_shared && getrlimit(RLIMIT_AS, &limit) == 0)
    bytes = std::min<uint64_t>(bytes, limit.rlim_cur / share_of_the_limit);
  return round_up(bytes, mib);
}

} // namespace

uint64_t page_bytes() {
  static const uint64_t bytes = std::max<uint64_t>(sysconf(_SC_PAGESIZE), RVX_PAGE_BYTES);
  return bytes;
}

uint64_t whole_pages(uint64_t bytes) { return round_up(bytes, page_bytes()); }

std::shared_ptr<Window> Window::of(const description::Device &device) {
  if (!device.agent.command.empty())
    return std::make_shared<Window>(device.global_memory_bytes, false);
  struct Common {
    std::mutex mutex;
    std::shared_ptr<Window> window;
  };
  static Common &common = *new Common;
  const std::lock_guard lock(common.mutex);
  if (!common.window) {
    uint64_t bytes = 0;
    for (const DescribedDevice &described : fixed_devices())
      if (const description::Device &each = described.description();
          each.backend == description::Backend::Agent && each.agent.command.empty())
        bytes += each.global_memory_bytes;
    common.window = std::make_shared<Window>(bytes, true);
  }
  return common.window;
}

Window::Window(uint64_t global_memory_bytes, bool is_shared)
    : start_(window_starts[0]), bytes_(window_bytes(global_memory_bytes, is_shared)) {
  free_.give({0, bytes_});
  if (is_shared)
    map_file();
}

Window::~Window() {
  if (is_shared())
    munmap(reinterpret_cast<void *>(start_), bytes_);
}

void Window::map_file() {
  file_ = make_memory_file("rvx-device-memory");
  size_memory_file(file_.get(), bytes_);
  void *mapped = MAP_FAILED;
  for (const uint64_t wanted : window_starts) {
    if (mapped != MAP_FAILED)
      munmap(mapped, bytes_);
    mapped = mmap(reinterpret_cast<void *>(wanted), bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
    if (mapped == reinterpret_cast<void *>(wanted))
      break;
  }
  // If both places are taken, the one that Linux chose is likely to be free in the agent too.
  if (mapped == MAP_FAILED)
    throw_errno("the host refused " + std::to_string(bytes_ / mib) +
                    " MiB of address space (raise ulimit -v, or lower global_memory)",
                RVX_ERROR_OUT_OF_MEMORY);
  start_ = reinterpret_cast<uintptr_t>(mapped);
  // A core dump would otherwise make every page real.
  madvise(mapped, bytes_, MADV_DONTDUMP);
}

Allocation::Allocation(std::shared_ptr<Window> window, uint64_t bytes, uint64_t alignment)
    : window_(std::move(window)) {
  bytes_ = whole_pages(std::min(bytes, window_->bytes()));
  alignment = std::max(alignment, page_bytes());
  const uint64_t guard = whole_pages(std::clamp(bytes_ / guard_divisor, least_guard_bytes, most_guard_bytes));
  const std::lock_guard lock(window_->mutex_);
  const auto taken = window_->free_.take(bytes_ + 2 * guard + alignment - page_bytes());
  if (!taken)
    throw Error(RVX_ERROR_OUT_OF_MEMORY, "the agent has no addresses left for " + std::to_string(bytes) + " bytes");
  with_guards_ = *taken;
  offset_ = round_up(window_->start() + taken->offset + guard, alignment) - window_->start();
}

Allocation::~Allocation() {
  // With the guards, since the application can write to those, and the next allocation has to start as zeros.
  while (window_->is_shared() &&
         fallocate(window_->file(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(with_guards_.offset),
                   static_cast<off_t>(with_guards_.bytes)) != 0 &&
         errno == EINTR)
    continue;
  const std::lock_guard lock(window_->mutex_);
  window_->free_.give(with_guards_);
}

} // namespace rvx::kmd::agent
