#include "launch/builder.h"

#include "memory/svm.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace rvx::umd {
namespace {

using compiler::ArgumentKind;

/// Far past any device's local memory, and so small that the sum over a kernel's arguments cannot wrap.
constexpr uint64_t max_local_argument_bytes = UINT64_MAX >> 16;

bool may_write_through(Kernel &kernel, uint32_t argument) {
  const fusion::Summary &summary = kernel.analysis()->summarize();
  return !summary.obstacle.empty() || std::ranges::any_of(summary.accesses, [&](const fusion::Access &access) {
    return access.writes && access.argument == argument;
  });
}

} // namespace

uint64_t LocalMemoryLayout::add(uint64_t size) {
  // Arguments are aligned only as far as their size can need, so that small ones do not waste local memory.
  const uint64_t alignment = std::min(std::bit_floor(size), max_local_alignment);
  const uint64_t offset = (used_ + alignment - 1) & ~(alignment - 1);
  used_ = offset + std::min(size, max_local_argument_bytes);
  return offset;
}

ClResult<> check_limits(const Kernel &kernel, const Grid &grid, const LocalMemoryLayout &local_memory) {
  const Device &device = kernel.program.device();
  if (const uint64_t limit = device.target.local_memory_bytes; local_memory.bytes() > limit)
    return cl_failure(CL_OUT_OF_RESOURCES, "it needs " + std::to_string(local_memory.bytes()) +
                                               " bytes of local memory, and the device has " + std::to_string(limit));
  if (const uint64_t limit = device.max_argument_bytes - sizeof(compiler::WholeGrid);
      kernel.info.argument_bytes > limit)
    return cl_failure(CL_OUT_OF_RESOURCES, "its arguments take " + std::to_string(kernel.info.argument_bytes) +
                                               " bytes, and the device takes " + std::to_string(limit));
  if (const uint64_t limit = device.max_items_for(kernel.info); grid.items_per_group() > limit)
    return cl_failure(CL_INVALID_WORK_GROUP_SIZE,
                      "its private memory allows at most " + std::to_string(limit) + " work-items in a group");
  return {};
}

LaunchBuilder::LaunchBuilder(Launch &launch, Context &context)
    : launch_(launch), context_(context), device_index_(context.index_of(launch.device())),
      local_memory_(launch.kernel->info) {
  const compiler::KernelInfo &info = launch.kernel->info;
  launch.arguments.resize(std::max<size_t>(info.argument_bytes, sizeof(compiler::ArgumentHeader)));
  launch.memory.reserve(info.arguments.size());
}

void LaunchBuilder::set_value(uint32_t index, const void *value, size_t size) {
  std::memcpy(&launch_.arguments[declared(index).offset], value, std::min<size_t>(size, declared(index).size));
}

void LaunchBuilder::set_word(uint32_t index, uint64_t word) {
  std::memcpy(&launch_.arguments[declared(index).offset], &word, sizeof word);
}

void LaunchBuilder::set_local(uint32_t index, size_t size) {
  const uint64_t offset = local_memory_.add(size);
  launch_.memory.push_back({.index = index, .size = size, .address = offset});
  set_word(index, offset);
}

ClResult<> LaunchBuilder::set_pointer(uint32_t index, uint64_t address) {
  set_word(index, address);
  const std::optional<SvmRange> svm = address ? find_svm(context_, address) : std::nullopt;
  if (!svm)
    return {};
  return add_memory({.index = index,
                     .buffer = svm->buffer,
                     .size = svm->size,
                     .access = declared(index).is_const ? Access::Read : Access::Write,
                     .is_read_only = svm->is_read_only || declared(index).kind == ArgumentKind::ConstantPointer,
                     .is_svm_pointer = true})
      .map([](uint64_t) {});
}

ClResult<> LaunchBuilder::set_buffer(uint32_t index, const MemoryView &view, size_t offset, size_t size,
                                     bool is_read_only) {
  return add_memory({.index = index,
                     .buffer = view.buffer,
                     .offset = view.offset + offset,
                     .size = size,
                     .access = access_through(index, is_read_only),
                     .is_read_only = is_read_only || declared(index).kind == ArgumentKind::ConstantPointer})
      .map([&](uint64_t address) { set_word(index, address); });
}

// The argument itself is the descriptor's address, which staging fills in.
ClResult<> LaunchBuilder::set_image(uint32_t index, const MemoryView &view, size_t size, bool is_read_only,
                                    rvx_image descriptor) {
  const bool only_reads = declared(index).access == compiler::ImageAccess::ReadOnly;
  return add_memory({.index = index,
                     .buffer = view.buffer,
                     .offset = view.offset,
                     .size = size,
                     .access = only_reads ? Access::Read : Access::Write,
                     .is_read_only = is_read_only})
      .map([&](uint64_t address) {
        descriptor.data = address;
        launch_.images.emplace_back(declared(index).offset, descriptor);
      });
}

ClResult<uint64_t> LaunchBuilder::add_memory(MemoryArgument argument) {
  auto place = argument.buffer->place_on(device_index_);
  if (!place)
    return pass_on(place);
  argument.address = place->address + argument.offset;
  return launch_.memory.emplace_back(std::move(argument)).address;
}

// A kernel can write to a CL_MEM_READ_ONLY buffer, and can cast `const` away. With several devices a write that is
// taken for a read leaves stale copies, so there the kernel's code has to confirm what was declared.
Access LaunchBuilder::access_through(uint32_t index, bool is_read_only) const {
  const compiler::ArgumentInfo &info = declared(index);
  if (info.kind == ArgumentKind::ConstantPointer)
    return Access::Read;
  if (context_.device_count() == 1)
    return info.is_const ? Access::Read : Access::Write;
  return (info.is_const || is_read_only) && !may_write_through(*launch_.kernel, index) ? Access::Read : Access::Write;
}

} // namespace rvx::umd
