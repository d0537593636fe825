#include "driver.h"

#include "backend/attach.h"
#include "backend/qemu.h"

#include <algorithm>
#include <pthread.h>
#include <sys/resource.h>

namespace rvx::kmd {
namespace {

constexpr unsigned most_automatic_harts = 16;

std::atomic<bool> started, forked;

void choose_topology(description::Device &device) {
  if (device.clusters != 0 && device.cores != 0)
    return;
  if (device.attach)
    throw Error(RVX_ERROR_NO_DEVICE,
                device.path.string() + ": an attached device's harts cannot be chosen; give `clusters` and `cores`");
  static const unsigned harts = std::min(host_cores(), most_automatic_harts);
  if (device.clusters == 0)
    device.clusters = harts >= 2 * std::max(device.cores, 1U) ? 2 : 1;
  if (device.cores == 0)
    device.cores = std::max(harts / device.clusters, 1U);
}

/// Under `ulimit -v`, a smaller device is more use than none. Its memory is mapped twice here, and again by QEMU.
void fit_address_space(description::Device &device, size_t devices) {
  constexpr uint64_t share_of_the_limit = 8;
  if (rlimit limit{}; !device.attach && getrlimit(RLIMIT_AS, &limit) == 0)
    device.global_memory_bytes =
        std::min<uint64_t>(device.global_memory_bytes, limit.rlim_cur / share_of_the_limit / devices);
}

class Driver {
public:
  Driver() {
    auto descriptions = description::load_from_environment();
    if (!descriptions)
      throw Error(RVX_ERROR_NO_DEVICE, "RVX_DEVICE: " + descriptions.error());
    descriptions_ = std::move(*descriptions);
    for (description::Device &device : descriptions_) {
      choose_topology(device);
      fit_address_space(device, descriptions_.size());
    }
    devices_.resize(descriptions_.size());
  }

  int count() const { return static_cast<int>(descriptions_.size()); }

  Device &get(int ordinal) {
    if (ordinal < 0 || ordinal >= count())
      throw Error(RVX_ERROR_NO_DEVICE,
                  "there is no device " + std::to_string(ordinal) + "; RVX_DEVICE names " + std::to_string(count()));
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { forked = true; });
    started = true;
    const std::lock_guard lock(mutex_);
    if (!devices_[ordinal])
      devices_[ordinal] = std::make_unique<Device>(descriptions_[ordinal], make_backend(ordinal));
    return *devices_[ordinal];
  }

  void disconnect_idle_devices() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    for (size_t i = 0; lock && i < devices_.size(); ++i)
      if (devices_[i])
        devices_[i]->queue().disconnect_if_idle();
  }

private:
  std::unique_ptr<Backend> make_backend(int ordinal) {
    const description::Device &device = descriptions_[ordinal];
    if (device.attach)
      return make_attach_backend(device);
    // Without paging nothing would keep a kernel out of the other devices' memory.
    if (!device.paging)
      return make_qemu_backend(device, ordinal,
                               std::make_shared<QemuRam>(std::vector{Device::ample_memory_bytes(device)}), 0);
    if (!shared_ram_) {
      std::vector<uint64_t> parts;
      for (const description::Device &each : descriptions_)
        parts.push_back(each.paging && !each.attach ? Device::ample_memory_bytes(each) : 0);
      shared_ram_ = std::make_shared<QemuRam>(parts);
    }
    return make_qemu_backend(device, ordinal, shared_ram_, ordinal);
  }

  std::vector<description::Device> descriptions_;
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

Device &get_device(int ordinal) { return driver().get(ordinal); }

void refuse_after_fork() {
  if (forked.load(std::memory_order_relaxed))
    throw Error(RVX_ERROR_NO_DEVICE, "the device belongs to the process that this one was forked from; fork before "
                                     "the first use of the device, or exec");
}

} // namespace rvx::kmd
