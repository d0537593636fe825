#include "device.h"

#include "device_list.h"
#include "launch/fault.h"

#include <algorithm>
#include <csignal>

namespace rvx::kmd::ring {
namespace {

constexpr uint64_t tlb_ticks_per_second = 4000;

/// The least room for page tables and modules, which take nothing from global memory.
uint64_t least_spare_bytes(const description::Device &description) {
  constexpr uint64_t bytes_mapped_per_table_byte = 256; // half of what full tables reach
  return mib + (description.paging ? description.global_memory_bytes / bytes_mapped_per_table_byte : 0);
}

/// A device that shares memory with it must keep to the addresses that it can hold.
bool any_device_has_sv39() {
  return std::ranges::any_of(fixed_devices(), [](const DescribedDevice &each) {
    return each.description().paging && each.description().mmu == description::Mmu::Sv39;
  });
}

/// A backend that builds on this one may have changed the settings, so they have the last word.
description::Device describe(const rvxBackendSettings &settings) {
  description::Device description = device_at(fixed_devices(), settings.ordinal).description();
  const uint64_t harts = uint64_t{settings.clusters} * settings.cores_per_cluster;
  if (harts == 0 || harts > RVX_MAX_HARTS || settings.csr_count > RVX_MAX_CSRS)
    throw Error(RVX_ERROR_INVALID_VALUE, "the ring backend takes 1 to " + std::to_string(RVX_MAX_HARTS) +
                                             " harts and up to " + std::to_string(RVX_MAX_CSRS) + " CSRs");
  description.clusters = settings.clusters;
  description.cores = settings.cores_per_cluster;
  const std::vector<description::Csr> described = std::exchange(description.csrs, {});
  for (const rvxBackendCsr &csr : std::span(settings.csrs, settings.csr_count)) {
    const auto same = std::ranges::find(described, csr.number, &description::Csr::number);
    description.csrs.push_back(
        {static_cast<uint32_t>(csr.number), csr.value, same == described.end() ? 0 : same->writable});
  }
  return description;
}

} // namespace

Device::Device(const rvxBackendSettings &settings)
    : description_(describe(settings)), transport_(make_transport(description_, settings.ordinal)),
      connection_(*transport_, harts()) {
  connection_.open();
  check_against_description();
  why_no_counters_ = transport_->why_no_counters();
  memory_.emplace(transport_->aperture(), connection_.identity().physical_base, connection_.header().reserved_bytes,
                  transport_->remote_memory());
  workspace_.emplace(*memory_, description_, connection_.header(), own_layout());
  fixed_memory_.emplace(*memory_, description_, own_layout());
  if (description_.paging)
    host_addresses_.emplace(transport_->aperture(),
                            transport_->share_group() != 0 && any_device_has_sv39() ? sv39_layout : own_layout());
  configure();
  queue_.emplace(
      connection_, harts(),
      [this](const rvx_completion &completion, uint64_t function) {
        return decode_fault(completion, function, *workspace_, description_.cores);
      },
      [this] { reconnect(); });
}

const AddressLayout &Device::own_layout() const {
  return description_.mmu != description::Mmu::Sv39 && connection_.identity().has_sv48 ? sv48_layout : sv39_layout;
}

/// The API layer checks the ISA and the VLEN, as it does for every backend.
void Device::check_against_description() const {
  const auto refuse = [&](const std::string &reason) {
    throw Error(RVX_ERROR_NO_DEVICE, description_.path.string() + ": " + reason);
  };
  if (description_.paging && !connection_.identity().has_sv39)
    refuse("the device has neither Sv39 nor Sv48; set paging = false");
  if (description_.paging && description_.mmu == description::Mmu::Sv48 && !connection_.identity().has_sv48)
    refuse("the device has no Sv48; set mmu = \"sv39\"");
  const uint64_t needed = connection_.header().reserved_bytes + Workspace::bytes_needed(description_) +
                          description_.global_memory_bytes / page_bytes * page_bytes + least_spare_bytes(description_);
  if (needed > transport_->aperture().bytes())
    refuse("this needs " + std::to_string(round_up(needed, mib) / mib) + " MiB and the device has " +
           std::to_string(transport_->aperture().bytes() / mib) + "; lower `global_memory` or `stack_memory`");
}

void Device::configure() {
  rvx_configuration configuration{.harts = harts(), .cores_per_cluster = description_.cores};
  for (const description::Csr &csr : description_.csrs) {
    configuration.csr_writable[configuration.csr_count] = csr.writable;
    configuration.csrs[configuration.csr_count++] = {csr.number, csr.value};
  }
  if (transport_->wants_tlb_ticks())
    configuration.tlb_tick = connection_.identity().timer_hz / tlb_ticks_per_second;
  workspace_->reset(configuration);
  fixed_memory_->configure(configuration);
  connection_.configure(configuration);
}

void Device::reconnect() {
  if (start_failure_injected_.exchange(false))
    throw Error(RVX_ERROR_NO_DEVICE, "rvxDeviceInjectFault asked for this failure");
  connection_.open();
  configure();
}

rvxHartMemory Device::hart_memory(unsigned hart) const {
  const rvxHartMemory usual = workspace_->hart_memory(hart);
  return {fixed_memory_->local_memory(hart).value_or(usual.local_memory), usual.stack};
}

rvxBackendInfo Device::info() const {
  const rvx_identity &identity = connection_.identity();
  uint64_t capabilities = RVX_BACKEND_SHARING | RVX_BACKEND_MIRRORS | RVX_BACKEND_FAULT_INJECTION;
  if (description_.paging)
    capabilities |= RVX_BACKEND_PAGING;
  if (!memory_->remote())
    capabilities |= RVX_BACKEND_HOST_MAPPING | (description_.paging ? RVX_BACKEND_EQUAL_ADDRESSES : 0);
  if (has_counters())
    capabilities |= RVX_BACKEND_COUNTERS | RVX_BACKEND_TIMING;
  return {.name = transport_->name(),
          .why_no_counters = why_no_counters_.c_str(),
          .capabilities = capabilities,
          .clusters = description_.clusters,
          .cores_per_cluster = description_.cores,
          .vlen = static_cast<uint32_t>(identity.vlen),
          .share_group = transport_->share_group(),
          .misa = identity.misa,
          .timer_hz = identity.timer_hz,
          .max_argument_bytes = RVX_MAX_ARGUMENT_BYTES};
}

void Device::inject(rvxInjectedFault fault) {
  if (fault == RVX_INJECT_DEVICE_DEATH)
    queue_->lose_device();
  else if (fault == RVX_INJECT_START_FAILURE)
    start_failure_injected_ = true;
  else if (const int process = process_id(); process == 0 || kill(process, SIGSTOP) != 0)
    throw Error(RVX_ERROR_NOT_SUPPORTED, "the KMD runs no emulator for this device just now");
}

} // namespace rvx::kmd::ring
