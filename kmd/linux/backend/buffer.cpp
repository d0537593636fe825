#include "buffer.h"

#include "error.h"

#include <algorithm>

namespace rvx::kmd::accel {
namespace {

constexpr uint32_t csr_mhartid = 0xf14;

uint64_t in_whole_pages(uint64_t bytes) {
  if (bytes > DRM_RVX_ADDRESS_END)
    throw Error(RVX_ERROR_OUT_OF_MEMORY, "the card has less memory than " + std::to_string(bytes) + " bytes");
  return round_up(bytes, page_bytes);
}

} // namespace

Buffer::Buffer(Context &context, uint64_t bytes, unsigned flags)
    : context_(context), bytes_(in_whole_pages(bytes)), has_guard_(flags & RVX_MEM_READABLE_GUARD),
      allocation_(context.allocate(bytes_)), address_(reinterpret_cast<uintptr_t>(host())),
      runs_{{0, bytes_, flags & RVX_MEM_READ_ONLY ? 0U : DRM_RVX_BIND_WRITE}} {
  bind(context);
}

Buffer::Buffer(Context &context, const Buffer &original)
    : context_(context), bytes_(original.bytes_), has_guard_(original.has_guard_),
      allocation_(context.allocate(bytes_)), original_(original.original_ ? original.original_ : original.allocation_),
      address_(original.address_), runs_(original.runs_) {
  bind(context);
}

// An allocation is aligned only to a page, so a larger alignment needs room to move the image up.
Buffer::Buffer(Context &context, const ElfImage &image)
    : context_(context), bytes_(in_whole_pages(image.bytes())),
      allocation_(context.allocate(bytes_ + std::max(image.alignment(), page_bytes) - page_bytes)),
      code_({.bytes = bytes_}), symbols_(image.symbols()) {
  const auto start = reinterpret_cast<uintptr_t>(allocation_->host());
  address_ = round_up(start, image.alignment());
  padding_ = address_ - start;

  // Reading the card's memory is slow, so the image is put together and searched in the host's.
  std::vector<std::byte> loaded(bytes_);
  image.load(loaded.data(), address_);
  for (const ElfImage::Segment &segment : image.segments())
    if (segment.executable &&
        redirect_csr_reads({&loaded[segment.offset], segment.content.size()}, csr_mhartid, csr_mhartid))
      code_->needs_every_hart = true; // a kernel that asks where it runs should see the whole device
  std::ranges::copy(loaded, host());
  if (const auto emulator = symbols_.find("__rvx_emulate"); emulator != symbols_.end())
    code_->emulator = address_ + emulator->second;

  for (uint64_t offset = 0; offset < bytes_; offset += page_bytes) {
    const uint32_t flags =
        (image.is_writable(offset) ? DRM_RVX_BIND_WRITE : 0) | (image.is_executable(offset) ? DRM_RVX_BIND_EXECUTE : 0);
    if (runs_.empty() || runs_.back().flags != flags)
      runs_.push_back({offset, 0, flags});
    runs_.back().bytes += page_bytes;
  }
  bind(context);
}

void Buffer::bind(Context &in) const {
  const uint32_t forbidden = code_ && &in != &context_ ? DRM_RVX_BIND_WRITE : 0;
  try {
    for (const Run &run : runs_)
      allocation_->bind(in.file(), address_ + run.offset, padding_ + run.offset, run.bytes, run.flags & ~forbidden);
    if (has_guard_)
      in.bind_guard(address_ + bytes_);
    if (code_)
      in.set_code_options(address_, *code_);
  } catch (...) {
    unbind(in);
    throw;
  }
}

uint64_t Buffer::symbol(std::string_view name) const {
  const auto found = symbols_.find(name);
  if (found == symbols_.end())
    throw Error(RVX_ERROR_NOT_FOUND, "the module exports no symbol '" + std::string(name) + "'");
  return address_ + found->second;
}

} // namespace rvx::kmd::accel
