#include "memory/address_space.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace rvx::umd {
namespace {

constexpr size_t max_spare_scratch = 8;
constexpr size_t least_scratch_bytes = 4096;
constexpr size_t staging_bytes = 1 << 20;

/// What all address spaces on one device share.
struct SharedOnDevice {
  /// Held for as long as the device has a mirror, whose copies take memory that the application is entitled to.
  Mutex mirror_mutex;
  Mutex printf_mutex;
  /// A device keeps its printf buffer between launches, in the address space that printed last.
  Allocation spare_printf_buffer GUARDED_BY(printf_mutex);
};

SharedOnDevice &shared_on(const Device &device) {
  static auto &mutex = *new Mutex;
  static auto &of_device = *new std::map<const Device *, SharedOnDevice>;
  const Lock lock(mutex);
  return of_device[&device];
}

/// Returns the buffer that the device had.
Allocation exchange_spare_printf_buffer(const Device &device, Allocation buffer) {
  SharedOnDevice &shared = shared_on(device);
  const Lock lock(shared.printf_mutex);
  return std::exchange(shared.spare_printf_buffer, std::move(buffer));
}

ClResult<> checked(rvxStatus status) {
  if (status != RVX_SUCCESS)
    return kmd_failure(status);
  return {};
}

ClResult<> copy_through_host(Place to, Place from, size_t size) {
  std::vector<std::byte> staging(std::min(size, staging_bytes));
  const Place between = Place::on_host(staging.data());
  ClResult<> outcome;
  for (size_t done = 0; outcome && done < size; done += staging.size()) {
    const size_t part = std::min(staging.size(), size - done);
    outcome = copy_bytes(between, from + done, part).and_then([&] { return copy_bytes(to + done, between, part); });
  }
  return outcome;
}

} // namespace

ClResult<> copy_bytes(Place to, Place from, size_t size) {
  if (size == 0)
    return {};
  if (to.host && from.host) {
    if (to.host != from.host)
      std::memmove(to.host, from.host, size);
    return {};
  }
  if (to.host)
    return checked(rvxMemcpyDtoH(to.host, from.address, size, from.context));
  if (from.host)
    return checked(rvxMemcpyHtoD(to.address, from.host, size, to.context));
  if (to.context == from.context)
    return checked(rvxMemcpyDtoD(to.address, from.address, size, to.context));
  return copy_through_host(to, from, size);
}

Allocation &Allocation::operator=(Allocation &&other) noexcept {
  std::swap(context_, other.context_);
  std::swap(place_, other.place_);
  std::swap(size_, other.size_);
  return *this;
}

Allocation::~Allocation() {
  if (context_)
    rvxMemFree(place_.address, context_.get());
}

ClResult<std::unique_ptr<AddressSpace>> AddressSpace::create(const Device &device) {
  rvxContext context = nullptr;
  if (const rvxStatus status = rvxContextCreate(&context, device.kmd); status != RVX_SUCCESS)
    return kmd_failure(status);
  return std::unique_ptr<AddressSpace>(new AddressSpace(device, context));
}

ClResult<std::unique_ptr<AddressSpace>> AddressSpace::create_mirror() const {
  rvxContext mirror = nullptr;
  if (const rvxStatus status = rvxContextCreateMirror(&mirror, context_.get()); status != RVX_SUCCESS)
    return kmd_failure(status);
  std::unique_ptr<AddressSpace> space(new AddressSpace(device_, mirror));
  space->mirror_lock_ = std::make_unique<Lock>(shared_on(device_).mirror_mutex);
  return space;
}

ClResult<Allocation> AddressSpace::allocate(size_t size, unsigned flags) {
  Place place{.context = context_.get()};
  rvxStatus status = rvxMemAlloc(&place.address, size, flags, place.context);
  if (status == RVX_ERROR_OUT_OF_MEMORY) {
    // Waits for the device's mirror to end, unless this is that mirror.
    const auto without_mirror = mirror_lock_ ? nullptr : std::make_unique<Lock>(shared_on(device_).mirror_mutex);
    const Lock lock(mutex_);
    spare_scratch_.clear();
    exchange_spare_printf_buffer(device_, {});
    status = rvxMemAlloc(&place.address, size, flags, place.context);
  }
  if (status != RVX_SUCCESS)
    return kmd_failure(status);
  void *host = nullptr;
  if (device_.host_mapping && rvxMemGetHostPointer(&host, place.address, place.context) == RVX_SUCCESS)
    place.host = static_cast<std::byte *>(host);
  return Allocation(context_, place, size);
}

ClResult<Allocation> AddressSpace::take_scratch(size_t size) {
  size = std::bit_ceil(std::max(size, least_scratch_bytes));
  {
    const Lock lock(mutex_);
    if (const auto spare = std::ranges::find(spare_scratch_, size, &Allocation::size); spare != spare_scratch_.end()) {
      Allocation taken = std::move(*spare);
      spare_scratch_.erase(spare);
      return taken;
    }
  }
  return allocate(size, RVX_MEM_UNCOUNTED);
}

void AddressSpace::give_back(Allocation scratch) {
  if (!scratch)
    return;
  const Lock lock(mutex_);
  if (spare_scratch_.size() < max_spare_scratch)
    spare_scratch_.push_back(std::move(scratch));
}

ClResult<Allocation> AddressSpace::take_printf_buffer() {
  if (Allocation spare = exchange_spare_printf_buffer(device_, {}); spare.place().context == context_.get())
    return spare;
  for (size_t size = device_.printf_buffer_bytes();; size /= 2)
    if (auto buffer = allocate(size, RVX_MEM_UNCOUNTED); buffer || size <= least_scratch_bytes)
      return buffer;
}

void AddressSpace::give_back_printf_buffer(Allocation buffer) {
  if (buffer.size() == device_.printf_buffer_bytes())
    exchange_spare_printf_buffer(device_, std::move(buffer));
}

} // namespace rvx::umd
