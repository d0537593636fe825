#include "launch.h"

#include "fusion_history.h"
#include "options.h"
#include "svm.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace rvx::umd {
namespace {

using compiler::ArgumentKind;

constexpr uint64_t local_alignment = 128;

/// Arguments are aligned only as far as their size can need, so that small ones do not waste local memory.
uint64_t place_local(uint64_t &used, uint64_t size) {
  const uint64_t alignment = std::min(std::bit_floor(size), local_alignment);
  const uint64_t offset = (used + alignment - 1) & ~(alignment - 1);
  used = offset + size;
  return offset;
}

template <typename T>
T value_of(const pocl_argument &argument) {
  T value{};
  if (argument.value)
    std::memcpy(&value, argument.value, sizeof(T));
  return value;
}

rvx_image describe_image(cl_mem image, uint64_t address) {
  const auto at_least_one = [](size_t size) { return static_cast<uint32_t>(std::max<size_t>(size, 1)); };
  return {.data = address,
          .row_pitch = image->image_row_pitch,
          .slice_pitch = image->image_slice_pitch,
          .width = at_least_one(image->image_width),
          .height = at_least_one(image->image_height),
          .depth = at_least_one(image->image_depth),
          .array_size = at_least_one(image->image_array_size),
          .channel_order = image->image_channel_order,
          .channel_type = image->image_channel_data_type};
}

bool may_write_through(Kernel &kernel, uint32_t argument) {
  KernelHistory &history = *KernelHistory::of(kernel);
  history.summarize();
  const fusion::Summary &summary = *history.summary();
  return !summary.obstacle.empty() || std::ranges::any_of(summary.accesses, [&](const fusion::Access &access) {
    return access.writes && access.argument == argument;
  });
}

/// Turns the application's arguments into the 64-bit words that stand for them in the argument block.
class Binder {
public:
  Binder(Launch &launch, Context &context, size_t device_index, cl_device_id device)
      : launch_(launch), context_(context), device_index_(device_index), device_(device),
        local_used_(launch.kernel->info.static_local_bytes) {}

  ClResult<uint64_t> bind(uint32_t index, const compiler::ArgumentInfo &info, const pocl_argument &argument) {
    switch (info.kind) {
    case ArgumentKind::LocalPointer:
      return launch_.memory
          .emplace_back(MemoryArgument{index, nullptr, 0, argument.size, place_local(local_used_, argument.size)})
          .address;
    case ArgumentKind::Sampler: {
      const auto sampler = value_of<cl_sampler>(argument);
      return kernel::sampler_word(sampler->normalized_coords, sampler->addressing_mode, sampler->filter_mode);
    }
    case ArgumentKind::Image:
      return bind_image(index, info, value_of<cl_mem>(argument));
    default:
      return bind_pointer(index, info, argument);
    }
  }

private:
  ClResult<uint64_t> bind_memory(uint32_t index, const MemoryView &view, size_t offset, size_t size, Access access,
                                 bool is_read_only) {
    offset += view.offset;
    return view.buffer->place_on(device_index_).map([&](Place place) {
      launch_.memory.push_back({index, view.buffer, offset, size, place.address + offset, access, is_read_only});
      return place.address + offset;
    });
  }

  /// A kernel can write to a CL_MEM_READ_ONLY buffer, and can cast `const` away. With several devices a write that is
  /// taken for a read leaves stale copies, so there the kernel's code has to confirm what was declared.
  Access access_through(uint32_t index, const compiler::ArgumentInfo &info, bool is_read_only) const {
    if (info.kind == ArgumentKind::ConstantPointer)
      return Access::Read;
    if (context_.device_count() == 1)
      return info.is_const ? Access::Read : Access::Write;
    return (info.is_const || is_read_only) && !may_write_through(*launch_.kernel, index) ? Access::Read : Access::Write;
  }

  ClResult<uint64_t> bind_pointer(uint32_t index, const compiler::ArgumentInfo &info, const pocl_argument &argument) {
    const bool is_constant = info.kind == ArgumentKind::ConstantPointer;
    if (argument.is_raw_ptr) {
      const auto address = value_of<uint64_t>(argument);
      if (const std::optional<SvmRange> svm = find_svm(context_, address))
        return bind_memory(index, {svm->buffer}, 0, svm->size, info.is_const ? Access::Read : Access::Write,
                           is_constant || svm->is_read_only)
            .map([&](uint64_t) { return address; });
      return address;
    }
    const auto memory = value_of<cl_mem>(argument);
    if (!memory)
      return 0;
    const bool is_read_only = is_constant || memory->flags & CL_MEM_READ_ONLY;
    return bind_memory(index, MemoryView::of(memory, device_), argument.offset, argument.extent,
                       access_through(index, info, is_read_only), is_read_only);
  }

  /// The word is filled in when the descriptor has its place on the device.
  ClResult<uint64_t> bind_image(uint32_t index, const compiler::ArgumentInfo &info, cl_mem image) {
    const Access access = info.access == compiler::ImageAccess::ReadOnly ? Access::Read : Access::Write;
    return bind_memory(index, MemoryView::of(image, device_), 0, image->size, access, image->flags & CL_MEM_READ_ONLY)
        .map([&](uint64_t address) {
          launch_.images.emplace_back(info.offset, describe_image(image, address));
          return uint64_t{0};
        });
  }

  Launch &launch_;
  Context &context_;
  size_t device_index_;
  cl_device_id device_;
  uint64_t local_used_;
};

ClResult<> check_limits(const Kernel &kernel, const pocl_argument *arguments, const Grid &grid) {
  const Device &device = kernel.program.device();
  const uint64_t available = device.target.local_memory_bytes;
  uint64_t local_used = kernel.info.static_local_bytes;
  for (size_t i = 0; i < kernel.info.arguments.size(); ++i)
    if (kernel.info.arguments[i].kind == ArgumentKind::LocalPointer)
      place_local(local_used, std::min<uint64_t>(arguments[i].size, UINT64_MAX >> 16));
  if (local_used > available)
    return cl_failure(CL_OUT_OF_RESOURCES, "it needs " + std::to_string(local_used) +
                                               " bytes of local memory, and the device has " +
                                               std::to_string(available));
  if (kernel.info.argument_bytes + sizeof(compiler::WholeGrid) > device.max_argument_bytes)
    return cl_failure(CL_OUT_OF_RESOURCES, "its arguments take " + std::to_string(kernel.info.argument_bytes) +
                                               " bytes, and the device takes " +
                                               std::to_string(device.max_argument_bytes - sizeof(compiler::WholeGrid)));
  if (const uint64_t limit = device.max_items_for(kernel.info);
      grid.local_size[0] * grid.local_size[1] * grid.local_size[2] > limit)
    return cl_failure(CL_INVALID_WORK_GROUP_SIZE,
                      "its private memory allows at most " + std::to_string(limit) + " work-items in a group");
  return {};
}

} // namespace

Grid::Grid(uint32_t dimensions, const size_t *offset, const size_t *local_size, const size_t *num_groups)
    : dimensions(dimensions), offset{offset[0], offset[1], offset[2]},
      local_size{local_size[0], local_size[1], local_size[2]}, groups{num_groups[0], num_groups[1], num_groups[2]} {}

compiler::Variant Grid::variant() const {
  compiler::Variant variant{.local_size = local_size,
                            .zero_offset = offset == compiler::Size3{} && !part_of,
                            .vectorize = options().vectorize,
                            .check = options().check,
                            .debug = options().debug};
  const compiler::WholeGrid all = whole();
  for (size_t i = 0; i < 3; ++i)
    variant.small_grid &= all.offset[i] + all.size[i] <= INT32_MAX;
  return variant;
}

compiler::WholeGrid Grid::whole() const {
  const compiler::Size3 size{groups[0] * local_size[0], groups[1] * local_size[1], groups[2] * local_size[2]};
  return part_of.value_or(compiler::WholeGrid{offset, size, local_size, groups});
}

std::vector<Grid> uniform_parts(const _cl_command_run &run) {
  const Grid full_groups(run.pc.work_dim, run.pc.global_offset, run.pc.local_size, run.pc.num_groups);
  compiler::WholeGrid whole = full_groups.whole();
  for (size_t i = 0; i < 3; ++i) {
    whole.size[i] += run.leftover_items[i];
    whole.groups[i] += run.leftover_items[i] != 0;
  }
  std::vector<Grid> parts;
  for (unsigned short_dimensions = 8; short_dimensions-- > 0;) {
    Grid part = full_groups;
    part.part_of = whole;
    for (size_t i = 0; i < 3; ++i)
      if (short_dimensions >> i & 1) {
        part.part_of->first_group[i] = part.groups[i];
        part.offset[i] += part.groups[i] * part.local_size[i];
        part.local_size[i] = run.leftover_items[i];
        part.groups[i] = run.leftover_items[i] != 0;
      }
    if (!part.empty())
      parts.push_back(part);
  }
  return parts;
}

ClResult<const LoadedKernel *> code_for_launch(Kernel &kernel, const pocl_argument *arguments, const Grid &grid) {
  if (grid.empty())
    return nullptr;
  return check_limits(kernel, arguments, grid).and_then([&] { return kernel.variant(grid.variant()); });
}

ClResult<std::unique_ptr<Launch>> Launch::create(Context &context, size_t device_index, const _cl_command_node &node,
                                                 const Grid *part) {
  const _cl_command_run &run = node.command.run;
  const KernelHandle &handle = KernelHandle::of(run.kernel, node.device);
  const compiler::KernelInfo &info = handle.kernel.info;
  auto launch = std::make_unique<Launch>();
  launch->kernel = &handle.kernel;
  launch->label = handle.label;
  launch->uses_printf = info.uses_printf;
  launch->grid = part ? *part : Grid(run.pc.work_dim, run.pc.global_offset, run.pc.local_size, run.pc.num_groups);
  auto code = code_for_launch(handle.kernel, run.arguments, launch->grid);
  if (!code)
    return pass_on(code);
  launch->code = *code;

  launch->arguments.resize(std::max<size_t>(info.argument_bytes, sizeof(compiler::ArgumentHeader)));
  launch->memory.reserve(info.arguments.size());
  Binder binder(*launch, context, device_index, node.device);
  for (uint32_t i = 0; i < info.arguments.size(); ++i) {
    const compiler::ArgumentInfo &argument = info.arguments[i];
    std::byte *slot = &launch->arguments[argument.offset];
    if (argument.kind == ArgumentKind::Value) {
      std::memcpy(slot, run.arguments[i].value, std::min<size_t>(run.arguments[i].size, argument.size));
      continue;
    }
    auto word = binder.bind(i, argument, run.arguments[i]);
    if (!word)
      return pass_on(word);
    std::memcpy(slot, &*word, sizeof *word);
  }
  return launch;
}

rvxLaunchConfig Launch::config() {
  if (!options().profile_folder.empty())
    hart_times.resize(space->device().harts);
  rvxLaunchConfig config{.function = code->entry(),
                         .work_dim = grid.dimensions,
                         .arguments = arguments.data(),
                         .argument_bytes = arguments.size(),
                         .timeout_ns = options().timeout_ns * parts};
  config.hart_times = hart_times.empty() ? nullptr : hart_times.data();
  std::ranges::copy(grid.groups, config.num_groups);
  std::ranges::copy(grid.local_size, config.local_size);
  std::ranges::copy(grid.offset, config.global_offset);
  return config;
}

} // namespace rvx::umd
