#include "context.h"

#include "rvx/support/log.h"

namespace rvx::kmd {
namespace {

// Sharing ties the contexts of all devices together, so one lock guards their `buffers_` and each buffer's `borrowers`.
// Of a backend's functions, only `share` and `unshare` are called under it.
std::mutex buffers_mutex;

constexpr unsigned known_flags = RVX_MEM_READ_ONLY | RVX_MEM_SHAREABLE | RVX_MEM_READABLE_GUARD | RVX_MEM_UNCOUNTED;

[[noreturn]] void refuse(const std::string &reason) { throw Error(RVX_ERROR_INVALID_VALUE, reason); }

void check_grid(const rvxLaunchConfig &config, uint64_t most_threads) {
  constexpr uint64_t most_groups = uint64_t{1} << 62;
  uint64_t groups = 1, threads = 1;
  for (int i = 0; i < 3; ++i) {
    if (__builtin_mul_overflow(groups, config.num_groups[i], &groups) || groups == 0 || groups > most_groups)
      refuse("a launch needs from 1 to 2^62 work-groups; set unused dimensions to 1");
    if (__builtin_mul_overflow(threads, config.local_size[i], &threads) || threads == 0 || threads > most_threads)
      refuse("a work-group needs from 1 to " + std::to_string(most_threads) +
             " work-items; set unused dimensions to 1");
  }
}

void require_mirrors(const Device &device) {
  if (!device.has(RVX_BACKEND_MIRRORS))
    device.backend().refuse("has no mirror contexts", RVX_ERROR_NOT_SUPPORTED);
}

} // namespace

Context::Context(Device &device) : device_(device) {
  rvxBackendContext created = nullptr;
  device.backend().call(&rvxBackend::create_context, &created, device.handle());
  handle_.reset(created, device.backend().table().destroy_context);
}

Context::~Context() {
  for (;;) {
    std::unique_lock lock(buffers_mutex);
    if (buffers_.empty())
      return;
    remove(std::move(lock), buffers_.begin());
  }
}

std::shared_ptr<Buffer> Context::new_buffer() {
  device_.fail_if_out_of_memory_was_injected();
  return std::make_shared<Buffer>(*this, device_, handle_);
}

Buffer &Context::insert(const std::shared_ptr<Buffer> &buffer, rvxBackendBuffer handle) {
  buffer->handle = handle;
  const std::lock_guard lock(buffers_mutex);
  if (!buffer->handle || buffer->address == 0 || !buffers_.emplace(buffer->address, buffer).second)
    device_.backend().refuse(
        "made a buffer without a handle, or at an address that is not free: " + hex(buffer->address), RVX_ERROR_SYSTEM);
  return *buffer;
}

rvxAddress Context::allocate(size_t bytes, unsigned flags) {
  if (bytes == 0 || (flags & ~known_flags))
    refuse("an allocation needs at least one byte, and only flags from rvxMemFlags");
  const size_t counted_bytes = flags & RVX_MEM_UNCOUNTED ? 0 : bytes;
  device_.charge(counted_bytes);
  try {
    const auto buffer = new_buffer();
    buffer->bytes = bytes;
    buffer->flags = flags;
    rvxBackendBuffer made = nullptr;
    device_.backend().call(&rvxBackend::allocate, &made, &buffer->address, bytes, flags, handle_.get());
    return insert(buffer, made).address;
  } catch (...) {
    device_.refund(counted_bytes);
    throw;
  }
}

void Context::free(rvxAddress address) {
  std::unique_lock lock(buffers_mutex);
  const auto found = buffers_.find(address);
  if (found == buffers_.end() || found->second->is_module)
    refuse("no allocation of this context starts at " + hex(address));
  remove(std::move(lock), found);
}

/// An owner takes its buffer away from every context, and a borrower only from itself. Releases the lock.
void Context::remove(std::unique_lock<std::mutex> lock, Buffers::iterator position) {
  std::shared_ptr<Buffer> buffer = position->second;
  const bool is_owner = &buffer->owner == this;
  const size_t counted_bytes = is_owner && !(buffer->flags & RVX_MEM_UNCOUNTED) ? buffer->bytes : 0;
  if (is_owner) {
    while (!buffer->borrowers.empty())
      buffer->borrowers.back()->give_back(*buffer);
    buffers_.erase(position);
  } else {
    give_back(*buffer);
  }
  lock.unlock();
  buffer.reset(); // the backend frees the memory before another thread may count on it
  device_.refund(counted_bytes);
}

// The next two need the lock.

void Context::borrow(const std::shared_ptr<Buffer> &buffer) {
  device_.backend().call(&rvxBackend::share, buffer->handle, handle_.get());
  buffer->borrowers.push_back(this);
  buffers_.emplace(buffer->address, buffer);
}

void Context::give_back(Buffer &buffer) {
  device_.backend().table().unshare(buffer.handle, handle_.get());
  std::erase(buffer.borrowers, this);
  buffers_.erase(buffer.address);
}

void Context::share(rvxAddress address, Context &other) {
  if (!device_.has(RVX_BACKEND_SHARING))
    device_.backend().refuse("cannot share memory between contexts", RVX_ERROR_NOT_SUPPORTED);
  if (!device_.can_share_with(other.device_))
    throw Error(RVX_ERROR_NOT_SUPPORTED, "these two devices cannot reach each other's memory");
  const std::lock_guard lock(buffers_mutex);
  const auto found = buffers_.find(address);
  if (found == buffers_.end() || &found->second->owner != this || !(found->second->flags & RVX_MEM_SHAREABLE))
    refuse("no shareable allocation of this context starts at " + hex(address));
  if (!other.buffers_.contains(address))
    other.borrow(found->second);
}

Buffer &Context::load_module(std::span<const std::byte> elf) {
  const auto module = new_buffer();
  module->is_module = true;
  module->flags = RVX_MEM_UNCOUNTED;
  rvxBackendBuffer made = nullptr;
  device_.backend().call(&rvxBackend::load, &made, &module->address, &module->bytes, elf.data(), elf.size(),
                         handle_.get());
  RVX_LOG(Debug, device_.name(), ": loaded a module of ", module->bytes, " bytes at ", hex(module->address));
  return insert(module, made);
}

void Context::unload_module(const Buffer &module) {
  std::unique_lock lock(buffers_mutex);
  const auto position = buffers_.find(module.address);
  remove(std::move(lock), position);
}

std::unique_ptr<Context> Context::create_mirror() {
  require_mirrors(device_);
  auto mirror = std::make_unique<Context>(device_);
  const std::lock_guard lock(buffers_mutex);
  for (const auto &[address, buffer] : buffers_)
    if (buffer->is_module && &buffer->owner == this)
      mirror->borrow(buffer);
  return mirror;
}

rvxAddress Context::mirror(rvxAddress address, const Context &original) {
  require_mirrors(device_);
  if (&original.device_ != &device_)
    refuse("a mirror and its original must be on one device");
  const std::lock_guard one_at_a_time(mirror_mutex_);
  std::unique_lock lock(buffers_mutex);
  const auto found = original.buffers_.find(address);
  if (found == original.buffers_.end() || found->second->is_module)
    refuse("no allocation of the original context starts at " + hex(address));
  if (device_.has(RVX_BACKEND_PAGING) && buffers_.contains(address))
    refuse("this context already has an allocation at " + hex(address));
  const std::shared_ptr<const Buffer> model = found->second;
  lock.unlock();

  const auto buffer = new_buffer();
  buffer->bytes = model->bytes;
  buffer->flags = model->flags | RVX_MEM_UNCOUNTED;
  rvxBackendBuffer made = nullptr;
  device_.backend().call(&rvxBackend::mirror, &made, &buffer->address, model->handle, handle_.get());
  return insert(buffer, made).address;
}

BufferRange Context::find(rvxAddress address, size_t bytes) const {
  const std::lock_guard lock(buffers_mutex);
  if (auto after = buffers_.upper_bound(address); after != buffers_.begin()) {
    const auto &buffer = (--after)->second;
    const uint64_t offset = address - buffer->address;
    if (offset <= buffer->bytes && bytes <= buffer->bytes - offset)
      return {buffer, offset, bytes};
  }
  refuse("no allocation of this context holds " + std::to_string(bytes) + " bytes at " + hex(address));
}

rvxTicket Context::try_launch(const rvxLaunchConfig &config) {
  if (config.function == 0 || config.work_dim < 1 || config.work_dim > 3)
    refuse("a launch needs a function, and from 1 to 3 dimensions");
  if (config.argument_bytes != 0 && !config.arguments)
    refuse("a launch has " + std::to_string(config.argument_bytes) + " bytes of arguments at NULL");
  device_.check_argument_bytes(config.argument_bytes);
  check_grid(config, device_.attribute(RVX_ATTRIBUTE_MAX_THREADS_PER_BLOCK));

  rvxTicket ticket = 0;
  if (device_.backend().call_unless(is_not_ready, &rvxBackend::submit, &ticket, &config, handle_.get()) != RVX_SUCCESS)
    return 0;
  last_ticket_.store(ticket, std::memory_order_relaxed);
  RVX_LOG(Debug, device_.name(), ": ticket ", hex(ticket), " runs ", hex(config.function), " on ", config.num_groups[0],
          "x", config.num_groups[1], "x", config.num_groups[2], " groups");
  return ticket;
}

} // namespace rvx::kmd
