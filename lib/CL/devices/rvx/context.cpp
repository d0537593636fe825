#include "context.h"

#include <algorithm>
#include <cstdio>
#include <span>

namespace rvx::umd {

bool is_rvx_device(cl_device_id id) { return std::string_view(id->ops->device_name) == "rvx"; }

void print_error(const std::string &message) { std::fprintf(stderr, "pocl-rvx: %s\n", message.c_str()); }

Context::Context(cl_context context) : callback_(context->pfn_notify), callback_data_(context->notify_user_data) {
  for (cl_device_id id : std::span(context->devices, context->num_devices))
    if (is_rvx_device(id))
      devices_.push_back(&Device::of(id));
  spaces_.resize(devices_.size());
}

size_t Context::index_of(const Device &device) const { return std::ranges::find(devices_, &device) - devices_.begin(); }

ClResult<AddressSpace *> Context::space(size_t device_index) {
  const std::lock_guard lock(mutex_);
  if (!spaces_[device_index]) {
    auto created = AddressSpace::create(*devices_[device_index]);
    if (!created)
      return pass_on(created);
    spaces_[device_index] = std::move(*created);
  }
  return spaces_[device_index].get();
}

void Context::report(const std::string &message) const {
  print_error(message);
  if (callback_)
    callback_(message.c_str(), nullptr, 0, callback_data_);
}

} // namespace rvx::umd
