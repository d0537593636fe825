#include "context.h"

#include <algorithm>

namespace rvx::kmd::accel {

Context::Context(const Card &card)
    : card_(card), file_(std::make_shared<CardFile>(card.node)), allocator_(file_),
      results_(file_, round_up(DRM_RVX_MAX_PENDING * card.result_bytes(), page_bytes), 1),
      zero_page_(file_->create(page_bytes).handle) {
  // The bindings keep this memory for as long as the file is open.
  const Handle memory = file_->create(card.harts() * (card.stack_bytes + card.local_memory_bytes)).handle;
  uint64_t offset = 0;
  const auto bind = [&](uint64_t address, uint64_t bytes) {
    if (bytes != 0)
      file_->bind({*memory, DRM_RVX_BIND_WRITE, offset, bytes, address}, *file_);
    offset += bytes;
  };
  for (unsigned hart = 0; hart < card.harts(); ++hart) {
    bind(card.hart_memory(hart).stack, card.stack_bytes);
    bind(card.hart_memory(hart).local_memory, card.local_memory_bytes);
  }
}

void Context::bind_guard(uint64_t address) {
  file_->bind({.handle = *zero_page_, .size = page_bytes, .address = address}, *file_);
  const std::lock_guard lock(mutex_);
  guards_.insert(address);
}

bool Context::is_guard(uint64_t address) const {
  const std::lock_guard lock(mutex_);
  return guards_.contains(address / page_bytes * page_bytes);
}

void Context::set_code_options(uint64_t module_base, const CodeOptions &options) {
  const std::lock_guard lock(mutex_);
  code_options_[module_base] = options;
}

void Context::unbind(uint64_t address, uint64_t bytes) {
  file_->unbind(address, bytes);
  const std::lock_guard lock(mutex_);
  guards_.erase(address + bytes - page_bytes);
  code_options_.erase(address);
}

drm_rvx_submit Context::describe(const rvxLaunchConfig &config, uint64_t slot) const {
  drm_rvx_submit launch{.function = config.function,
                        .timeout_ns = config.timeout_ns,
                        .arguments = reinterpret_cast<uintptr_t>(config.arguments),
                        .result_offset = slot * card_.result_bytes(),
                        .result_handle = results_.handle(),
                        .argument_size = static_cast<uint32_t>(config.argument_bytes),
                        .work_dim = config.work_dim,
                        .flags = config.hart_times ? DRM_RVX_SUBMIT_TIME_HARTS : 0U};
  std::ranges::copy(config.num_groups, launch.num_groups);
  std::ranges::copy(config.local_size, launch.local_size);
  std::ranges::copy(config.global_offset, launch.global_offset);

  const std::lock_guard lock(mutex_);
  if (const auto after = code_options_.upper_bound(config.function); after != code_options_.begin())
    if (const auto &[base, options] = *std::prev(after); config.function - base < options.bytes) {
      launch.flags |= options.needs_every_hart ? DRM_RVX_SUBMIT_EVERY_HART : 0;
      launch.emulator = options.emulator;
    }
  return launch;
}

const drm_rvx_result &Context::result(uint64_t slot) const {
  return *reinterpret_cast<const drm_rvx_result *>(results_.host(0) + slot * card_.result_bytes());
}

} // namespace rvx::kmd::accel
