#include "device_list.h"

#include "error.h"
#include "rvx/support/log.h"
#include "rvx/support/options.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <sys/resource.h>

namespace rvx::kmd {
namespace {

/// Under `ulimit -v`, a smaller device is more use than none. Its memory is mapped twice here, and again by QEMU.
void fit_address_space(description::Device &device, size_t devices) {
  constexpr uint64_t share_of_the_limit = 8;
  if (rlimit limit{}; !device.attach && getrlimit(RLIMIT_AS, &limit) == 0)
    device.global_memory_bytes =
        std::min<uint64_t>(device.global_memory_bytes, limit.rlim_cur / share_of_the_limit / devices);
}

DeviceList load(const std::string &names) {
  auto descriptions = description::load_list(names);
  if (!descriptions)
    throw Error(RVX_ERROR_NO_DEVICE, "RVX_DEVICE: " + descriptions.error());
  DeviceList list;
  for (description::Device &device : *descriptions) {
    fit_address_space(device, descriptions->size());
    description::fit_to_qemu(device);
    for (const std::string &warning : device.warnings)
      RVX_LOG(Warning, warning);
    list.emplace_back(std::move(device));
  }
  return list;
}

class Lists {
public:
  const DeviceList &get(bool fix) {
    const std::lock_guard lock(mutex_);
    if (fixed_)
      return lists_.back();
    const std::string names = options::device(), settings = options::settings();
    if (lists_.empty() || names != names_ || settings != settings_) {
      lists_.push_back(load(names));
      names_ = names;
      settings_ = settings;
    }
    if (fix)
      std::ranges::for_each(lists_.back(), &DescribedDevice::choose_topology);
    fixed_ = fix;
    return lists_.back();
  }

private:
  std::mutex mutex_;
  std::list<DeviceList> lists_;  ///< the last is in force; callers may still hold text of the others
  std::string names_, settings_; ///< what the last was loaded from
  bool fixed_ = false;
};

Lists &lists() {
  // Never destroyed: other threads, and the application's own destructors, may use a device while the process exits.
  static Lists &instance = *new Lists;
  return instance;
}

} // namespace

const DeviceList &current_devices() { return lists().get(false); }

const DeviceList &fixed_devices() { return lists().get(true); }

const DescribedDevice &device_at(const DeviceList &list, int ordinal) {
  if (ordinal < 0 || static_cast<size_t>(ordinal) >= list.size())
    throw Error(RVX_ERROR_NO_DEVICE,
                "there is no device " + std::to_string(ordinal) + "; RVX_DEVICE names " + std::to_string(list.size()));
  return list[ordinal];
}

} // namespace rvx::kmd
