#include "context.h"

#include "error.h"

#include <algorithm>

namespace rvx::kmd {
namespace {

// Sharing ties the contexts of all devices together, so one lock guards their entries and page tables.
std::mutex mappings_mutex;
std::atomic<uint64_t> contexts_made;

// Enough chunks that the harts finish within a few percent of each other.
constexpr uint64_t chunks_per_hart = 16;

constexpr unsigned known_flags = RVX_MEM_READ_ONLY | RVX_MEM_SHAREABLE | RVX_MEM_READABLE_GUARD | RVX_MEM_UNCOUNTED;

[[noreturn]] void refuse(const std::string &reason) { throw Error(RVX_ERROR_INVALID_VALUE, reason); }

uint64_t count_groups(const rvxLaunchConfig &config, uint64_t most_threads) {
  constexpr uint64_t most_groups = uint64_t{1} << 62;
  uint64_t groups = 1, threads = 1;
  for (int i = 0; i < 3; ++i) {
    if (__builtin_mul_overflow(groups, config.num_groups[i], &groups) || groups == 0 || groups > most_groups)
      refuse("a launch needs from 1 to 2^62 work-groups; set unused dimensions to 1");
    if (__builtin_mul_overflow(threads, config.local_size[i], &threads) || threads == 0 || threads > most_threads)
      refuse("a work-group needs from 1 to " + std::to_string(most_threads) +
             " work-items; set unused dimensions to 1");
  }
  return groups;
}

} // namespace

Context::Context(Device &device) : device_(device), id_(++contexts_made) {
  if (const PageTable *workspace = device.workspace().page_table()) {
    device.quarantine().retry_when_full([&] { page_table_.emplace(device.memory()); });
    page_table_->share_upper_half(*workspace);
    satp_ = page_table_->satp();
  }
}

Context::~Context() {
  modules_.clear();
  for (;;) {
    std::unique_lock lock(mappings_mutex);
    if (entries_.empty())
      return;
    const uint64_t address = entries_.begin()->first;
    lock.unlock();
    try {
      remove(address, false);
    } catch (const Error &) { // its owner has freed it meanwhile
      continue;
    }
  }
}

void Context::map(Entry entry) {
  const Allocation &allocation = *entry.allocation;
  if (entries_.contains(allocation.address()))
    refuse("this context already has an allocation at " + hex(allocation.address()));
  if (page_table_) {
    try {
      page_table_->map(allocation.address(), allocation.pages(),
                       entry.flags & RVX_MEM_READ_ONLY ? pte_readable : pte_writable);
      if (entry.flags & RVX_MEM_READABLE_GUARD)
        page_table_->map(allocation.address() + entry.mapped_bytes() - page_bytes, device_.workspace().zero_page(),
                         page_bytes, pte_readable);
    } catch (const Error &) {
      page_table_->unmap(allocation.address(), entry.mapped_bytes());
      throw;
    }
    device_.link().mappings_changed();
  }
  entries_.emplace(allocation.address(), std::move(entry));
}

Quarantine::Flush Context::unmap(uint64_t address) {
  const uint64_t bytes = entries_.extract(address).mapped().mapped_bytes();
  if (!page_table_)
    return {&device_.link(), 0};
  page_table_->unmap(address, bytes);
  return {&device_.link(), device_.link().mappings_changed()};
}

std::shared_ptr<const Allocation> Context::add(uint64_t bytes, unsigned flags, bool is_module,
                                               const std::shared_ptr<const Allocation> &original) {
  device_.fail_if_injected(RVX_INJECT_OUT_OF_MEMORY);
  std::shared_ptr<const Allocation> allocation;
  device_.quarantine().retry_when_full([&] {
    auto attempt = std::make_shared<Allocation>(device_.memory(), device_.host_addresses(), bytes, original);
    const std::lock_guard lock(mappings_mutex);
    map({attempt, flags, is_module, this});
    allocation = std::move(attempt);
  });
  return allocation;
}

uint64_t Context::allocate(uint64_t bytes, unsigned flags) {
  if (bytes == 0 || (flags & ~known_flags))
    refuse("an allocation needs at least one byte, and only flags from rvxMemFlags");
  if (flags & RVX_MEM_UNCOUNTED) {
    if (bytes > device_.memory().window().bytes())
      throw Error(RVX_ERROR_OUT_OF_MEMORY, "the device has less memory than " + std::to_string(bytes) + " bytes");
    return add(bytes, flags, false)->address();
  }
  device_.charge(bytes);
  try {
    return add(bytes, flags, false)->address();
  } catch (...) {
    device_.refund(bytes);
    throw;
  }
}

std::shared_ptr<const Allocation> Context::allocate_for_module(uint64_t bytes) {
  return add(bytes, RVX_MEM_READ_ONLY | RVX_MEM_UNCOUNTED, true);
}

void Context::free(uint64_t address) { remove(address, false); }

void Context::remove(uint64_t address, bool is_module) {
  std::unique_lock lock(mappings_mutex);
  const auto found = entries_.find(address);
  if (found == entries_.end() || found->second.is_module != is_module)
    refuse("no allocation of this context starts at " + hex(address));
  const Entry entry = found->second;
  std::vector<Quarantine::Flush> flushes{unmap(address)};
  for (Context *borrower : entry.borrowers)
    flushes.push_back(borrower->unmap(address));
  if (entry.owner != this)
    std::erase(entry.owner->entries_.at(address).borrowers, this);
  Device &owning_device = entry.owner->device_;
  lock.unlock();

  if (entry.owner == this && !(entry.flags & RVX_MEM_UNCOUNTED))
    device_.refund(entry.allocation->bytes());
  owning_device.quarantine().admit(entry.allocation, std::move(flushes), entry.owner == this);
}

void Context::share(uint64_t address, Context &other) {
  if (&other.device_ != &device_ &&
      (device_.share_group() == 0 || device_.share_group() != other.device_.share_group()))
    throw Error(RVX_ERROR_NOT_SUPPORTED, "these two devices cannot reach each other's memory");
  const std::lock_guard lock(mappings_mutex);
  const auto found = entries_.find(address);
  if (found == entries_.end() || found->second.owner != this || !(found->second.flags & RVX_MEM_SHAREABLE))
    refuse("no shareable allocation of this context starts at " + hex(address));
  if (other.entries_.contains(address))
    return;
  other.map({found->second.allocation, found->second.flags, false, this});
  found->second.borrowers.push_back(&other);
}

void Context::borrow_modules(Context &original) {
  if (!page_table_) // kernels see all of the device's memory
    return;
  const std::lock_guard lock(mappings_mutex);
  for (auto &[address, entry] : original.entries_)
    if (entry.is_module) {
      page_table_->map_read_only(*original.page_table_, address, entry.mapped_bytes());
      entry.borrowers.push_back(this);
      entries_.emplace(address, Entry{entry.allocation, entry.flags, false, &original});
    }
}

uint64_t Context::allocate_twin(uint64_t address, const Context &original) {
  std::unique_lock lock(mappings_mutex);
  const auto found = original.entries_.find(address);
  if (found == original.entries_.end() || found->second.is_module)
    refuse("no allocation of the original context starts at " + hex(address));
  const Entry entry = found->second;
  lock.unlock();
  return add(entry.allocation->bytes(), entry.flags | RVX_MEM_UNCOUNTED, false, entry.allocation)->address();
}

std::shared_ptr<std::byte> Context::find(uint64_t address, uint64_t bytes) const {
  const std::lock_guard lock(mappings_mutex);
  if (auto after = entries_.upper_bound(address); after != entries_.begin()) {
    const auto &allocation = (--after)->second.allocation;
    const uint64_t offset = address - allocation->address();
    if (offset <= allocation->bytes() && bytes <= allocation->bytes() - offset)
      return {allocation, allocation->host() + offset};
  }
  refuse("no allocation of this context holds " + std::to_string(bytes) + " bytes at " + hex(address));
}

void Context::protect(uint64_t address, uint64_t bytes, const std::function<uint64_t(uint64_t)> &bits_of_page) {
  const std::lock_guard lock(mappings_mutex);
  if (page_table_)
    for (uint64_t offset = 0; offset < bytes; offset += page_bytes)
      page_table_->protect(address + offset, bits_of_page(offset));
  device_.link().mappings_changed();
}

Module &Context::load_module(std::span<const std::byte> file) {
  auto module = std::make_unique<Module>(*this, file);
  const std::lock_guard lock(modules_mutex_);
  modules_affecting_launches_ += module->affects_launches();
  return *modules_.emplace(module->base(), std::move(module)).first->second;
}

void Context::unload_module(const Module &module) {
  std::unique_lock lock(modules_mutex_);
  modules_affecting_launches_ -= module.affects_launches();
  const auto unloaded = modules_.extract(module.base());
  lock.unlock();
}

rvxTicket Context::launch(const rvxLaunchConfig &config, bool wait_for_room) {
  if (config.function == 0 || config.work_dim < 1 || config.work_dim > 3)
    refuse("a launch needs a function, and from 1 to 3 dimensions");
  if (config.argument_bytes > RVX_MAX_ARGUMENT_BYTES || (config.argument_bytes != 0 && !config.arguments))
    refuse("a launch takes up to " + std::to_string(RVX_MAX_ARGUMENT_BYTES) + " bytes of arguments, not " +
           (config.arguments ? std::to_string(config.argument_bytes) : "NULL"));

  // Counts must not depend on how soon a hart wakes.
  rvx_command command{.kind = RVX_COMMAND_LAUNCH, .flags = device_.has_counters() ? RVX_LAUNCH_EVERY_HART : 0U};
  rvx_launch &launch = command.launch;
  launch.context = id_;
  launch.satp = satp_;
  launch.function = config.function;
  launch.groups = count_groups(config, device_.description().max_work_group_size);
  launch.chunk =
      device_.harts() == 1 ? launch.groups : std::max<uint64_t>(1, launch.groups / (chunks_per_hart * device_.harts()));
  std::ranges::copy(config.num_groups, launch.num_groups);
  std::ranges::copy(config.local_size, launch.local_size);
  std::ranges::copy(config.global_offset, launch.global_offset);
  launch.work_dim = config.work_dim;
  if (modules_affecting_launches_ != 0) {
    const std::lock_guard lock(modules_mutex_);
    if (auto after = modules_.upper_bound(config.function); after != modules_.begin())
      (--after)->second->describe_in(command);
  }
  const rvxTicket ticket = device_.queue().launch(command, config, wait_for_room);
  if (ticket != 0)
    last_ticket_.store(ticket, std::memory_order_relaxed);
  return ticket;
}

} // namespace rvx::kmd
