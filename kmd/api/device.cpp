#include "device.h"

#include "rvx/support/log.h"

#include <map>
#include <mutex>
#include <utility>

namespace rvx::kmd {
namespace {

uint64_t in_whole_pages(uint64_t bytes) {
  return (bytes + counted_page_bytes - 1) / counted_page_bytes * counted_page_bytes;
}

/// Two backends may use the same number, and yet neither understands the other's buffers.
unsigned number_share_group(const rvxBackend &table, uint32_t group) {
  struct Numbers {
    std::mutex mutex;
    std::map<std::pair<const rvxBackend *, uint32_t>, unsigned> given;
  };
  static Numbers &numbers = *new Numbers;
  const std::lock_guard lock(numbers.mutex);
  return numbers.given.try_emplace({&table, group}, numbers.given.size() + 1).first->second;
}

bool is_state_of_a_launch(rvxStatus status) {
  return status == RVX_ERROR_NOT_READY || status == RVX_ERROR_LAUNCH_FAULT || status == RVX_ERROR_LAUNCH_TIMEOUT ||
         status == RVX_ERROR_LAUNCH_SKIPPED || status == RVX_ERROR_DEVICE_LOST;
}

} // namespace

Device::Device(const DescribedDevice &described, int ordinal)
    : described_(described), backend_(described.description()), handle_(nullptr, backend_.table().close),
      free_bytes_(total_bytes()) {
  const description::Device &description = described.description();
  std::vector<rvxBackendCsr> csrs;
  for (const description::Csr &csr : description.csrs)
    csrs.push_back({csr.number, csr.value});
  const rvxBackendSettings settings{ordinal, description.clusters, description.cores, csrs.size(), csrs.data()};
  rvxBackendDevice opened = nullptr;
  backend_.call(&rvxBackend::open, &opened, &info_, &settings);
  handle_.reset(opened);

  backend_.check_capabilities(info_.capabilities);
  if (!info_.name || info_.clusters == 0 || info_.cores_per_cluster == 0 || info_.timer_hz == 0 ||
      info_.max_argument_bytes == 0)
    backend_.refuse(
        "must fill in name, clusters, cores_per_cluster, timer_hz and max_argument_bytes of rvxBackendInfo");
  check_against_description();

  backend_name_ = std::exchange(info_.name, nullptr);
  const char *why = std::exchange(info_.why_no_counters, nullptr);
  if (!has(RVX_BACKEND_COUNTERS))
    why_no_counters_ = why && *why ? why : "the backend " + backend_name_ + " has no cost counter";
  if (!description.host_mapping)
    info_.capabilities &= ~uint64_t{RVX_BACKEND_HOST_MAPPING | RVX_BACKEND_EQUAL_ADDRESSES};
  if (has(RVX_BACKEND_SHARING) && info_.share_group != 0)
    share_group_ = number_share_group(backend_.table(), info_.share_group);
  RVX_LOG(Info, "device ", ordinal, " (", name(), ") is open: backend ", backend_name_, ", ",
          info_.clusters * info_.cores_per_cluster, " harts, ", description.isa.text);
}

void Device::check_against_description() const {
  const description::Device &description = described_.description();
  const auto refuse = [&](const std::string &reason) {
    throw Error(RVX_ERROR_NO_DEVICE, description.path.string() + ": " + reason);
  };
  for (const std::string &extension : description.isa.extensions)
    if (extension.size() == 1 && !(info_.misa >> (extension[0] - 'a') & 1))
      refuse("the device lacks the extension '" + extension + "'; correct `isa`");
  if (description.vlen != 0 && description.vlen != info_.vlen)
    refuse("the device's VLEN is " + std::to_string(info_.vlen) + "; correct `vlen`");
  if (description.paging != has(RVX_BACKEND_PAGING))
    refuse(description.paging ? "the device has no paging; set paging = false"
                              : "the device always uses paging; set paging = true");
}

uint64_t Device::attribute(rvxDeviceAttribute attribute) const {
  switch (attribute) {
  case RVX_ATTRIBUTE_CLUSTERS:
    return info_.clusters;
  case RVX_ATTRIBUTE_CORES_PER_CLUSTER:
    return info_.cores_per_cluster;
  case RVX_ATTRIBUTE_ISA:
    return info_.misa;
  case RVX_ATTRIBUTE_MAX_ARGUMENT_BYTES:
    return info_.max_argument_bytes;
  case RVX_ATTRIBUTE_HOST_MAPPING:
    return has(RVX_BACKEND_HOST_MAPPING);
  case RVX_ATTRIBUTE_EQUAL_ADDRESSES:
    return has(RVX_BACKEND_EQUAL_ADDRESSES);
  case RVX_ATTRIBUTE_TIMER_HZ:
    return info_.timer_hz;
  case RVX_ATTRIBUTE_COUNTERS:
    return has(RVX_BACKEND_COUNTERS);
  case RVX_ATTRIBUTE_TIMING:
    return has(RVX_BACKEND_TIMING);
  case RVX_ATTRIBUTE_MEASURED_CYCLES:
    return has(RVX_BACKEND_MEASURED_CYCLES);
  case RVX_ATTRIBUTE_PROCESS_ID:
    return backend_.table().get_process_id ? backend_.table().get_process_id(handle()) : 0;
  case RVX_ATTRIBUTE_SHARE_GROUP:
    return share_group_;
  case RVX_ATTRIBUTE_SHARING:
    return has(RVX_BACKEND_SHARING);
  case RVX_ATTRIBUTE_MIRRORS:
    return has(RVX_BACKEND_MIRRORS);
  case RVX_ATTRIBUTE_FAULT_INJECTION:
    return has(RVX_BACKEND_FAULT_INJECTION);
  default:
    return described_.attribute(attribute).value();
  }
}

const char *Device::text(rvxDeviceString which) const {
  switch (which) {
  case RVX_STRING_BACKEND:
    return backend_name_.c_str();
  case RVX_STRING_NO_COUNTERS:
    return why_no_counters_.c_str();
  default:
    return described_.text(which).value();
  }
}

rvxHartMemory Device::hart_memory(uint32_t cluster, uint32_t core) const {
  if (cluster >= info_.clusters || core >= info_.cores_per_cluster)
    throw Error(RVX_ERROR_INVALID_VALUE,
                "there is no core " + std::to_string(core) + " in cluster " + std::to_string(cluster));
  rvxHartMemory memory{};
  backend_.call(&rvxBackend::get_hart_memory, &memory, cluster, core, handle());
  return memory;
}

bool Device::can_share_with(const Device &other) const {
  return &other == this ? has(RVX_BACKEND_SHARING) : share_group_ != 0 && share_group_ == other.share_group_;
}

void Device::charge(uint64_t bytes) {
  uint64_t free = free_bytes_;
  do {
    if (bytes > free)
      throw Error(RVX_ERROR_OUT_OF_MEMORY, "cannot allocate " + std::to_string(bytes) +
                                               " bytes: " + std::to_string(free) + " of the device's " +
                                               std::to_string(total_bytes()) + " are free");
  } while (!free_bytes_.compare_exchange_weak(free, free - in_whole_pages(bytes)));
}

void Device::refund(uint64_t bytes) { free_bytes_ += in_whole_pages(bytes); }

void Device::check_argument_bytes(size_t bytes) const {
  if (bytes > info_.max_argument_bytes)
    throw Error(RVX_ERROR_INVALID_VALUE, "a launch takes up to " + std::to_string(info_.max_argument_bytes) +
                                             " bytes of arguments, not " + std::to_string(bytes));
}

bool Device::wait_for_room(size_t argument_bytes, uint64_t timeout_ns) const {
  check_argument_bytes(argument_bytes);
  return backend_.call_unless(is_not_ready, &rvxBackend::wait_for_room, argument_bytes, timeout_ns, handle()) ==
         RVX_SUCCESS;
}

bool Device::wait(rvxTicket ticket, uint64_t timeout_ns) const {
  return ticket == 0 ||
         backend_.call_unless(is_not_ready, &rvxBackend::wait, ticket, timeout_ns, handle()) == RVX_SUCCESS;
}

bool Device::get_timing(rvxLaunchTiming &timing, rvxTicket ticket) const {
  timing = {};
  return !(has(RVX_BACKEND_TIMING) || has(RVX_BACKEND_MEASURED_CYCLES)) ||
         backend_.call_unless(is_not_ready, &rvxBackend::get_timing, &timing, ticket, handle()) == RVX_SUCCESS;
}

rvxStatus Device::take_result(rvxLaunchResult &result, rvxTicket ticket) const {
  return backend_.call_unless(is_state_of_a_launch, &rvxBackend::take_result, &result, ticket, handle());
}

void Device::inject(rvxInjectedFault fault) {
  switch (fault) {
  case RVX_INJECT_OUT_OF_MEMORY:
    out_of_memory_injected_ = true;
    return;
  case RVX_INJECT_DEVICE_DEATH:
  case RVX_INJECT_DEVICE_FREEZE:
  case RVX_INJECT_START_FAILURE:
    if (!has(RVX_BACKEND_FAULT_INJECTION))
      backend_.refuse("cannot inject faults", RVX_ERROR_NOT_SUPPORTED);
    return backend_.call(&rvxBackend::inject_fault, fault, handle());
  }
  throw Error(RVX_ERROR_INVALID_VALUE, "there is no fault " + std::to_string(fault) + " to inject");
}

void Device::fail_if_out_of_memory_was_injected() {
  if (out_of_memory_injected_.exchange(false))
    throw Error(RVX_ERROR_OUT_OF_MEMORY, "rvxDeviceInjectFault asked for this failure");
}

void Device::at_exit() const {
  if (backend_.table().at_exit)
    backend_.table().at_exit(handle());
}

} // namespace rvx::kmd
