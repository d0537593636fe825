#include "buffer.h"

#include <cstring>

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
  Buffer::unshare(context_);
  context_.device().deferred_frees().release_after(std::move(flushes_), std::move(allocation_));
}

std::vector<Extent> Buffer::on_card(uint64_t offset, uint64_t bytes) const {
  context_.device().queue().wait_until_up();
  return allocation_->pages().extents_of({padding_ + offset, bytes});
}

void Buffer::write(uint64_t offset, const void *from, uint64_t bytes) const {
  if (!remote())
    return void(std::memmove(host() + offset, from, bytes));
  const auto *next = static_cast<const std::byte *>(from);
  for (const Extent extent : on_card(offset, bytes))
    remote()->write(extent, std::exchange(next, next + extent.bytes));
}

void Buffer::read(void *to, uint64_t offset, uint64_t bytes) const {
  if (!remote())
    return void(std::memmove(to, host() + offset, bytes));
  auto *next = static_cast<std::byte *>(to);
  for (const Extent extent : on_card(offset, bytes))
    remote()->read(std::exchange(next, next + extent.bytes), extent);
}

void Buffer::copy_from(uint64_t offset, const Buffer &source, uint64_t source_offset, uint64_t bytes) const {
  if (!source.remote())
    return write(offset, source.host() + source_offset, bytes);
  // Through the host, and from the end if the destination could cover what is yet to be read.
  std::vector<std::byte> piece(std::min(bytes, 4 * mib));
  for (uint64_t done = 0; done < bytes; done += piece.size()) {
    const uint64_t length = std::min<uint64_t>(piece.size(), bytes - done);
    const uint64_t at = offset > source_offset ? bytes - done - length : done;
    source.read(piece.data(), source_offset + at, length);
    write(offset + at, piece.data(), length);
  }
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
