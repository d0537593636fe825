#include "memory/context.h"

#include "rvx/support/log.h"

#include <algorithm>

namespace rvx::umd {

Context::Context(std::vector<const Device *> devices, ErrorCallback callback)
    : devices_(std::move(devices)), callback_(std::move(callback)), spaces_(devices_.size()) {}

size_t Context::index_of(const Device &device) const { return std::ranges::find(devices_, &device) - devices_.begin(); }

ClResult<AddressSpace *> Context::space(size_t device_index) {
  const Lock lock(mutex_);
  if (!spaces_[device_index]) {
    auto created = AddressSpace::create(*devices_[device_index]);
    if (!created)
      return pass_on(created);
    spaces_[device_index] = std::move(*created);
  }
  return spaces_[device_index].get();
}

void Context::report(const std::string &message) const {
  RVX_LOG(Error, message);
  call_back(message);
}

void Context::call_back(const std::string &message) const {
  if (callback_)
    callback_(message);
}

} // namespace rvx::umd
