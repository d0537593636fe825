#include "open_devices.h"

#include "device_list.h"
#include "rvx/support/options.h"

#include <map>
#include <mutex>
#include <pthread.h>

namespace rvx::kmd {
namespace {

std::atomic<bool> started, forked;

struct OpenDevices {
  std::mutex mutex;
  std::map<int, Device> by_ordinal;
};

OpenDevices &open_devices() {
  // Never destroyed: other threads, and the application's own destructors, may use a device while the process exits.
  static OpenDevices &instance = *new OpenDevices;
  return instance;
}

/// Lets a backend end its emulator now. That ends with the process in any case, but only a moment later, when whoever
/// waits for the process has already gone on.
__attribute__((destructor)) void tell_backends_of_the_exit() {
  if (!started || forked)
    return;
  if (const std::unique_lock lock(open_devices().mutex, std::try_to_lock); lock)
    for (const auto &[ordinal, device] : open_devices().by_ordinal)
      device.at_exit();
}

} // namespace

Device &get_device(int ordinal) {
  const DescribedDevice &described = device_at(fixed_devices(), ordinal);
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { forked = true; });
  started = true;
  OpenDevices &open = open_devices();
  const std::lock_guard lock(open.mutex);
  if (!open.by_ordinal.contains(ordinal))
    if (const Result<> valid = options::validate(); !valid)
      throw Error(RVX_ERROR_NO_DEVICE, valid.error());
  return open.by_ordinal.try_emplace(ordinal, described, ordinal).first->second;
}

void refuse_after_fork() {
  if (forked.load(std::memory_order_relaxed))
    throw Error(RVX_ERROR_NO_DEVICE, "the device belongs to the process that this one was forked from; fork before "
                                     "the first use of the device, or exec");
}

} // namespace rvx::kmd
