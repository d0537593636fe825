#include "buffer.h"

namespace rvx::kmd::ring {

Buffer::Buffer(Context &context, uint64_t bytes, unsigned flags, const std::shared_ptr<const Allocation> &original)
    : context_(context), flags_(flags) {
  Device &device = context.device();
  if (bytes > device.memory().aperture().bytes())
    throw Error(RVX_ERROR_OUT_OF_MEMORY, "the device has less memory than " + std::to_string(bytes) + " bytes");
  device.deferred_frees().retry_when_full([&] {
    auto attempt = std::make_shared<Allocation>(device.memory(), device.host_addresses(), bytes, original);
    context.map(*attempt, flags);
    allocation_ = std::move(attempt);
  });
}

Buffer::~Buffer() {
  unshare(context_);
  context_.device().deferred_frees().release_after(std::move(flushes_), std::move(allocation_));
}

std::unique_ptr<Buffer> Buffer::mirror_in(Context &context) const {
  return std::make_unique<Buffer>(context, allocation_->bytes(), flags_, allocation_);
}

void Buffer::unshare(Context &other) {
  const std::lock_guard lock(flushes_mutex_);
  const DeferredFrees::Flush flush = other.unmap(allocation_->address(), Context::mapped_bytes(*allocation_, flags_));
  std::erase_if(flushes_, [&](const DeferredFrees::Flush &older) { return older.connection == flush.connection; });
  flushes_.push_back(flush);
}

} // namespace rvx::kmd::ring
