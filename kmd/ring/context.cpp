#include "context.h"

#include "error.h"

#include <algorithm>

namespace rvx::kmd::ring {
namespace {

std::atomic<uint64_t> contexts_made;

// Enough chunks that the harts finish within a few percent of each other.
constexpr uint64_t chunks_per_hart = 16;

} // namespace

Context::Context(Device &device) : device_(device), id_(++contexts_made) {
  if (const PageTable *workspace = device.workspace().page_table()) {
    device.deferred_frees().retry_when_full([&] { page_table_.emplace(device.memory(), workspace->layout()); });
    page_table_->share_tables_of(*workspace);
    device.deferred_frees().retry_when_full([&] { device.fixed_memory().map_into(*page_table_); });
    satp_ = page_table_->satp();
  }
}

void Context::map(const Allocation &allocation, unsigned flags) {
  if (!page_table_)
    return;
  const uint64_t address = allocation.address(), bytes = mapped_bytes(allocation, flags);
  if (!page_table_->layout().suits_an_allocation({address, bytes}))
    throw Error(RVX_ERROR_NOT_SUPPORTED, "a device with Sv39 cannot hold the address " + hex(address) +
                                             " of another's memory; write mmu = \"sv39\" in its description");
  if (device_.fixed_memory().overlaps({address, bytes}))
    throw Error(RVX_ERROR_NOT_SUPPORTED, "the address " + hex(address) + " is taken by a window or a scratchpad");
  const std::lock_guard lock(table_mutex_);
  try {
    page_table_->map(address, allocation.pages(), flags & RVX_MEM_READ_ONLY ? pte_readable : pte_writable);
    if (flags & RVX_MEM_READABLE_GUARD)
      page_table_->map(address + bytes - page_bytes, device_.workspace().zero_page(), page_bytes, pte_readable);
  } catch (const Error &) {
    page_table_->unmap(address, bytes);
    throw;
  }
  device_.connection().mappings_changed();
}

void Context::map_read_only(Context &other, uint64_t address, uint64_t bytes) {
  if (!page_table_)
    return;
  const std::scoped_lock lock(table_mutex_, other.table_mutex_);
  try {
    page_table_->map_read_only(*other.page_table_, address, bytes);
  } catch (const Error &) {
    page_table_->unmap(address, bytes);
    throw;
  }
  device_.connection().mappings_changed();
}

void Context::protect(uint64_t address, uint64_t bytes, const std::function<uint64_t(uint64_t)> &bits_of_page) {
  const std::lock_guard lock(table_mutex_);
  if (page_table_)
    for (uint64_t offset = 0; offset < bytes; offset += page_bytes)
      page_table_->protect(address + offset, bits_of_page(offset));
  // Also without paging, since a new epoch is what makes the harts run fence.i.
  device_.connection().mappings_changed();
}

DeferredFrees::Flush Context::unmap(uint64_t address, uint64_t bytes) {
  if (!page_table_)
    return {&device_.connection(), 0};
  const std::lock_guard lock(table_mutex_);
  page_table_->unmap(address, bytes);
  return {&device_.connection(), device_.connection().mappings_changed()};
}

void Context::set_code_options(uint64_t module_base, const ProfiledCode &options) {
  const std::lock_guard lock(code_mutex_);
  code_options_[module_base] = options;
  has_code_options_ = true;
}

void Context::forget_code_options(uint64_t module_base) {
  const std::lock_guard lock(code_mutex_);
  code_options_.erase(module_base);
  has_code_options_ = !code_options_.empty();
}

void Context::apply_code_options(rvx_command &command) {
  const std::lock_guard lock(code_mutex_);
  const auto after = code_options_.upper_bound(command.launch.function);
  if (after == code_options_.begin())
    return;
  const auto &[base, options] = *std::prev(after);
  if (command.launch.function - base >= options.bytes)
    return;
  if (options.needs_every_hart)
    command.flags |= RVX_LAUNCH_EVERY_HART;
  command.launch.profile = options.profile;
  command.launch.emulator = options.emulator;
}

rvxTicket Context::try_launch(const rvxLaunchConfig &config) {
  // While costs are counted every hart takes part and has its own groups, so that the counts do not depend on how the
  // host runs the harts.
  rvx_command command{.kind = RVX_COMMAND_LAUNCH,
                      .flags = device_.has_counters() ? uint32_t{RVX_LAUNCH_EVERY_HART | RVX_LAUNCH_IN_TURN} : 0U};
  rvx_launch &launch = command.launch;
  launch.context = id_;
  launch.satp = satp_;
  launch.function = config.function;
  launch.groups = config.num_groups[0] * config.num_groups[1] * config.num_groups[2];
  launch.chunk =
      device_.harts() == 1 ? launch.groups : std::max<uint64_t>(1, launch.groups / (chunks_per_hart * device_.harts()));
  std::ranges::copy(config.num_groups, launch.num_groups);
  std::ranges::copy(config.local_size, launch.local_size);
  std::ranges::copy(config.global_offset, launch.global_offset);
  launch.work_dim = config.work_dim;
  if (has_code_options_)
    apply_code_options(command);
  return device_.queue().try_launch(command, config);
}

} // namespace rvx::kmd::ring
