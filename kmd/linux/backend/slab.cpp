#include "slab.h"

#include <cstring>
#include <utility>

namespace rvx::kmd::accel {
namespace {

// The unmapped bytes around a slot that shares its slab, and around one that does not. Each has a page more than
// kmd.h's users are told, for RVX_MEM_READABLE_GUARD.
constexpr uint64_t small_guard_bytes = 17 * page_bytes, large_guard_bytes = 2 * mib + page_bytes;
constexpr uint64_t largest_shared_slot = 16 * page_bytes, shared_slab_bytes = mib;

// The driver expects stacks and local memory where the ring backend has them, and its own range follows.
constexpr AddressLayout layout{.end = DRM_RVX_ADDRESS_END,
                               .workspace =
                                   between(sv48_layout.workspace.offset, DRM_RVX_DRIVER_ADDRESS + DRM_RVX_DRIVER_SIZE),
                               .windows = sv48_layout.windows};

} // namespace

Slab::Slab(std::shared_ptr<CardFile> file, uint64_t slot_bytes, uint64_t slots)
    : file_(std::move(file)), slot_bytes_(slot_bytes), slots_(slots),
      views_(std::min(slots, 1 + round_up(small_guard_bytes, slot_bytes) / slot_bytes)),
      memory_(file_->create(slot_bytes * slots)) {
  const uint64_t host_page = host_page_bytes(), view_bytes = round_up(slot_bytes * slots, host_page);
  const uint64_t guard = round_up(slots == 1 ? large_guard_bytes : small_guard_bytes, host_page);
  view_stride_ = view_bytes + guard;
  addresses_ = reserve_shared_addresses(layout, guard + views_ * view_stride_);
  first_view_ = addresses_.get() + guard;
  for (uint64_t view = 0; view < views_; ++view)
    file_->map(memory_, first_view_ + view * view_stride_, view_bytes);
}

std::optional<uint64_t> Slab::take() {
  const std::lock_guard lock(mutex_);
  if (never_used_ < slots_)
    return never_used_++;
  if (freed_.empty())
    return {};
  const uint64_t slot = freed_.front();
  freed_.pop_front();
  std::memset(host(slot), 0, slot_bytes_);
  return slot;
}

void Slab::give(uint64_t slot) {
  const std::lock_guard lock(mutex_);
  freed_.push_back(slot);
}

std::shared_ptr<const Allocation> Allocator::allocate(uint64_t bytes) {
  const auto from = [](const std::shared_ptr<Slab> &slab) {
    const std::optional<uint64_t> slot = slab ? slab->take() : std::nullopt;
    return slot ? std::make_shared<const Allocation>(slab, *slot) : nullptr;
  };
  if (bytes > largest_shared_slot)
    return from(std::make_shared<Slab>(file_, bytes, 1));

  const std::lock_guard lock(mutex_);
  auto &[current, others] = classes_[bytes];
  if (auto allocation = from(current))
    return allocation;
  std::erase_if(others, [](const std::weak_ptr<Slab> &slab) { return slab.expired(); });
  for (std::weak_ptr<Slab> &other : others) {
    const std::shared_ptr<Slab> slab = other.lock();
    if (auto allocation = from(slab)) {
      other = std::exchange(current, slab);
      return allocation;
    }
  }
  others.push_back(std::exchange(current, std::make_shared<Slab>(file_, bytes, shared_slab_bytes / bytes)));
  return from(current);
}

} // namespace rvx::kmd::accel
