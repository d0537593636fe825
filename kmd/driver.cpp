#include "driver.h"

#include "backend/attach.h"
#include "backend/qemu.h"

#include <algorithm>
#include <deque>
#include <list>
#include <pthread.h>
#include <sys/resource.h>

namespace rvx::kmd {
namespace {

std::atomic<bool> started, forked;

/// Under `ulimit -v`, a smaller device is more use than none. Its memory is mapped twice here, and again by QEMU.
void fit_address_space(description::Device &device, size_t devices) {
  constexpr uint64_t share_of_the_limit = 8;
  if (rlimit limit{}; !device.attach && getrlimit(RLIMIT_AS, &limit) == 0)
    device.global_memory_bytes =
        std::min<uint64_t>(device.global_memory_bytes, limit.rlim_cur / share_of_the_limit / devices);
}

class Driver {
public:
  int count() { return static_cast<int>(list(false).size()); }

  const DescribedDevice &described(int ordinal) { return at(list(false), ordinal); }

  Device &get(int ordinal) {
    const List &all = list(true);
    const DescribedDevice &described = at(all, ordinal);
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { forked = true; });
    started = true;
    const std::lock_guard lock(mutex_);
    devices_.resize(all.size());
    if (!devices_[ordinal])
      devices_[ordinal] = std::make_unique<Device>(described, make_backend(all, ordinal));
    return *devices_[ordinal];
  }

  void disconnect_idle_devices() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    for (size_t i = 0; lock && i < devices_.size(); ++i)
      if (devices_[i])
        devices_[i]->queue().disconnect_if_idle();
  }

private:
  using List = std::deque<DescribedDevice>;

  static const DescribedDevice &at(const List &list, int ordinal) {
    if (ordinal < 0 || static_cast<size_t>(ordinal) >= list.size())
      throw Error(RVX_ERROR_NO_DEVICE, "there is no device " + std::to_string(ordinal) + "; RVX_DEVICE names " +
                                           std::to_string(list.size()));
    return list[ordinal];
  }

  /// The devices that RVX_DEVICE names now, or named when the list was first asked for with `fix`.
  const List &list(bool fix) {
    const std::lock_guard lock(lists_mutex_);
    if (fixed_)
      return lists_.back();
    if (const std::string names = environment("RVX_DEVICE"); lists_.empty() || names != listed_names_) {
      auto descriptions = description::load_list(names);
      if (!descriptions)
        throw Error(RVX_ERROR_NO_DEVICE, "RVX_DEVICE: " + descriptions.error());
      List list;
      for (description::Device &device : *descriptions) {
        fit_address_space(device, descriptions->size());
        list.emplace_back(std::move(device));
      }
      lists_.push_back(std::move(list));
      listed_names_ = names;
    }
    if (fix)
      std::ranges::for_each(lists_.back(), &DescribedDevice::choose_topology);
    fixed_ = fix;
    return lists_.back();
  }

  std::unique_ptr<Backend> make_backend(const List &all, int ordinal) {
    const description::Device &device = all[ordinal].description();
    if (device.attach)
      return make_attach_backend(device);
    // Without paging nothing would keep a kernel out of the other devices' memory.
    if (!device.paging)
      return make_qemu_backend(device, ordinal,
                               std::make_shared<QemuRam>(std::vector{Device::ample_memory_bytes(device)}), 0);
    if (!shared_ram_) {
      std::vector<uint64_t> parts;
      for (const DescribedDevice &described : all) {
        const description::Device &each = described.description();
        parts.push_back(each.paging && !each.attach ? Device::ample_memory_bytes(each) : 0);
      }
      shared_ram_ = std::make_shared<QemuRam>(parts);
    }
    return make_qemu_backend(device, ordinal, shared_ram_, ordinal);
  }

  std::mutex lists_mutex_;
  std::list<List> lists_; ///< the last is in force; callers may still hold text of the others
  std::string listed_names_;
  bool fixed_ = false;

  std::mutex mutex_;
  std::shared_ptr<const QemuRam> shared_ram_;
  std::vector<std::unique_ptr<Device>> devices_;
};

Driver &driver() {
  // Never destroyed: other threads, and the application's own destructors, may use a device while the process exits.
  static Driver &instance = *new Driver;
  return instance;
}

/// QEMU ends with the process in any case, but only a moment later, when whoever waits for the process has gone on.
__attribute__((destructor)) void end_devices_first() {
  if (started && !forked)
    driver().disconnect_idle_devices();
}

} // namespace

int device_count() { return driver().count(); }

const DescribedDevice &described_device(int ordinal) { return driver().described(ordinal); }

Device &get_device(int ordinal) { return driver().get(ordinal); }

void refuse_after_fork() {
  if (forked.load(std::memory_order_relaxed))
    throw Error(RVX_ERROR_NO_DEVICE, "the device belongs to the process that this one was forked from; fork before "
                                     "the first use of the device, or exec");
}

} // namespace rvx::kmd
