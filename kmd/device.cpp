#include "device.h"

#include "launch/fault.h"

#include <csignal>

namespace rvx::kmd {
namespace {

constexpr uint64_t tlb_ticks_per_second = 4000;

/// The least room for page tables and modules, which take nothing from global memory.
uint64_t least_spare_bytes(const description::Device &description) {
  return (1 << 20) + (description.paging ? description.global_memory_bytes / 256 : 0);
}

} // namespace

uint64_t Device::ample_memory_bytes(const description::Device &description) {
  // Memory that is never touched costs nothing. Small buffers need a tenth of their size in page tables.
  return description.global_memory_bytes + description.global_memory_bytes / 8 + Workspace::bytes_needed(description) +
         (256 << 20);
}

Device::Device(const DescribedDevice &described, std::unique_ptr<Backend> backend)
    : described_(described), description_(described.description()), backend_(std::move(backend)),
      link_(*backend_, harts()), host_addresses_(backend_->window()), free_bytes_(total_bytes()) {
  link_.open();
  check_against_description();
  why_no_counters_ = backend_->why_no_counters();
  memory_.emplace(backend_->window(), link_.identity().physical_base, link_.header().reserved_bytes);
  workspace_.emplace(*memory_, description_, link_.header());
  configure();
  queue_.emplace(
      link_, harts(),
      [this](const rvx_completion &completion, uint64_t function) {
        return decode_fault(completion, function, *workspace_, description_.cores);
      },
      [this] {
        fail_if_injected(RVX_INJECT_START_FAILURE);
        link_.open();
        configure();
      });
}

void Device::check_against_description() const {
  const auto refuse = [&](const std::string &reason) {
    throw Error(RVX_ERROR_NO_DEVICE, description_.path.string() + ": " + reason);
  };
  const rvx_identity &identity = link_.identity();
  for (const std::string &extension : description_.isa.extensions)
    if (extension.size() == 1 && !(identity.misa >> (extension[0] - 'a') & 1))
      refuse("the device lacks the extension '" + extension + "'; correct `isa`");
  if (description_.vlen != 0 && description_.vlen != identity.vlen)
    refuse("the device's VLEN is " + std::to_string(identity.vlen) + "; correct `vlen`");
  if (description_.paging && !identity.has_sv48)
    refuse("the device has no Sv48; set paging = false");
  const uint64_t needed = link_.header().reserved_bytes + Workspace::bytes_needed(description_) + total_bytes() +
                          least_spare_bytes(description_);
  if (needed > backend_->window().bytes())
    refuse("this needs " + std::to_string(round_up(needed, 1 << 20) >> 20) + " MiB and the device has " +
           std::to_string(backend_->window().bytes() >> 20) + "; lower `global_memory` or `stack_memory`");
}

void Device::configure() {
  rvx_configuration configuration{.harts = harts(), .cores_per_cluster = description_.cores};
  for (const description::Csr &csr : description_.csrs)
    configuration.csrs[configuration.csr_count++] = {csr.number, csr.value};
  if (backend_->wants_tlb_ticks())
    configuration.tlb_tick = link_.identity().timer_hz / tlb_ticks_per_second;
  workspace_->reset(configuration);
  link_.configure(configuration);
}

uint64_t Device::attribute(rvxDeviceAttribute attribute) const {
  switch (attribute) {
  case RVX_ATTRIBUTE_CLUSTERS:
    return description_.clusters;
  case RVX_ATTRIBUTE_CORES_PER_CLUSTER:
    return description_.cores;
  case RVX_ATTRIBUTE_ISA:
    return link_.identity().misa;
  case RVX_ATTRIBUTE_MAX_ARGUMENT_BYTES:
    return RVX_MAX_ARGUMENT_BYTES;
  case RVX_ATTRIBUTE_HOST_MAPPING:
    return description_.host_mapping;
  case RVX_ATTRIBUTE_EQUAL_ADDRESSES:
    return description_.paging && description_.host_mapping;
  case RVX_ATTRIBUTE_TIMER_HZ:
    return link_.identity().timer_hz;
  case RVX_ATTRIBUTE_COUNTERS:
    return has_counters();
  case RVX_ATTRIBUTE_PROCESS_ID:
    return backend_->process_id();
  case RVX_ATTRIBUTE_SHARE_GROUP:
    return share_group();
  default:
    return described_.attribute(attribute).value();
  }
}

const char *Device::text(rvxDeviceString which) const {
  switch (which) {
  case RVX_STRING_BACKEND:
    return backend_->name();
  case RVX_STRING_NO_COUNTERS:
    return why_no_counters_.c_str();
  default:
    return described_.text(which).value();
  }
}

void Device::charge(uint64_t bytes) {
  uint64_t free = free_bytes_;
  do {
    if (bytes > free)
      throw Error(RVX_ERROR_OUT_OF_MEMORY, "cannot allocate " + std::to_string(bytes) +
                                               " bytes: " + std::to_string(free) + " of the device's " +
                                               std::to_string(total_bytes()) + " are free");
  } while (!free_bytes_.compare_exchange_weak(free, free - round_up(bytes, page_bytes)));
}

void Device::inject(rvxInjectedFault fault) {
  switch (fault) {
  case RVX_INJECT_DEVICE_DEATH:
    return queue_->lose_device();
  case RVX_INJECT_DEVICE_FREEZE:
    if (const int process = backend_->process_id(); process == 0 || kill(process, SIGSTOP) != 0)
      throw Error(RVX_ERROR_NOT_SUPPORTED, "the KMD runs no emulator for this device just now");
    return;
  case RVX_INJECT_START_FAILURE:
  case RVX_INJECT_OUT_OF_MEMORY:
    injected_ |= 1U << fault;
    return;
  }
  throw Error(RVX_ERROR_INVALID_VALUE, "there is no fault " + std::to_string(fault) + " to inject");
}

void Device::fail_if_injected(rvxInjectedFault fault) {
  if (injected_.fetch_and(~(1U << fault)) & 1U << fault)
    throw Error(fault == RVX_INJECT_OUT_OF_MEMORY ? RVX_ERROR_OUT_OF_MEMORY : RVX_ERROR_NO_DEVICE,
                "rvxDeviceInjectFault asked for this failure");
}

} // namespace rvx::kmd
