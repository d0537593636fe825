#include "pocl/launches.h"

#include "base/settings.h"
#include "launch/builder.h"
#include "launch/facts.h"
#include "launch/padding.h"
#include "pocl/objects.h"

#include <cstring>

namespace rvx::umd {
namespace {

using compiler::ArgumentKind;
using compiler::Size3;

Size3 size3(const size_t *values) { return {values[0], values[1], values[2]}; }

template <typename T>
T value_of(const pocl_argument &argument) {
  T value{};
  if (argument.value)
    std::memcpy(&value, argument.value, sizeof(T));
  return value;
}

rvx_image describe_image(cl_mem image) {
  const auto at_least_one = [](size_t size) { return static_cast<uint32_t>(std::max<size_t>(size, 1)); };
  return {.row_pitch = image->image_row_pitch,
          .slice_pitch = image->image_slice_pitch,
          .width = at_least_one(image->image_width),
          .height = at_least_one(image->image_height),
          .depth = at_least_one(image->image_depth),
          .array_size = at_least_one(image->image_array_size),
          .channel_order = image->image_channel_order,
          .channel_type = image->image_channel_data_type};
}

ClResult<> set_argument(LaunchBuilder &builder, uint32_t index, ArgumentKind kind, const pocl_argument &argument,
                        cl_device_id device) {
  switch (kind) {
  case ArgumentKind::Value:
    builder.set_value(index, argument.value, argument.size);
    return {};
  case ArgumentKind::LocalPointer:
    builder.set_local(index, argument.size);
    return {};
  case ArgumentKind::Sampler: {
    const auto sampler = value_of<cl_sampler>(argument);
    builder.set_sampler(
        index, kernel::sampler_word(sampler->normalized_coords, sampler->addressing_mode, sampler->filter_mode));
    return {};
  }
  case ArgumentKind::Image: {
    const auto image = value_of<cl_mem>(argument);
    return builder.set_image(index, view_of(image, device), image->size, image->flags & CL_MEM_READ_ONLY,
                             describe_image(image));
  }
  default:
    const auto memory = value_of<cl_mem>(argument);
    if (argument.is_raw_ptr || !memory)
      return builder.set_pointer(index, value_of<uint64_t>(argument));
    return builder.set_buffer(index, view_of(memory, device), argument.offset, argument.extent,
                              memory->flags & CL_MEM_READ_ONLY);
  }
}

/// Gives a new launch its kernel and its grid.
void place_launch(Launch &launch, Kernel &kernel, const pocl_argument *arguments, const Grid &grid,
                  const std::optional<compiler::WholeGrid> &part_of) {
  launch.kernel = &kernel;
  launch.uses_printf = kernel.info.uses_printf;
  launch.grid = grid;
  launch.part_of = part_of;
  const auto integer_at = [&](uint64_t offset) {
    uint64_t bits = 0;
    for (size_t index = 0; index < kernel.info.arguments.size(); ++index)
      if (const auto &declared = kernel.info.arguments[index];
          declared.offset == offset && declared.kind == ArgumentKind::Value && arguments[index].value)
        std::memcpy(&bits, arguments[index].value, std::min<size_t>(arguments[index].size, sizeof bits));
    return bits;
  };
  if (!part_of)
    launch.padded = padded_grid(kernel, grid, integer_at);
}

/// Then its arguments, and the code that suits them.
ClResult<> complete_launch(Launch &launch, cl_command_queue queue, const pocl_argument *arguments) {
  const compiler::KernelInfo &info = launch.kernel->info;
  Context &context = context_of(queue->context);
  LaunchBuilder builder(launch, context);
  for (uint32_t index = 0; index < info.arguments.size(); ++index)
    if (auto set = set_argument(builder, index, info.arguments[index].kind, arguments[index], queue->device); !set)
      return set;
  const auto find_code = [&] {
    compiler::Variant variant = launch.variant();
    if (settings().specialize && info.optimize)
      variant.facts = facts_of(launch, context);
    return launch.kernel->variant(std::move(variant));
  };
  auto code = find_code();
  if (!code && std::exchange(launch.padded, std::nullopt))
    code = find_code();
  return code.map([&](const LoadedKernel *found) { launch.code = found; });
}

/// A kernel that has been compiled for a grid can be compiled for other arguments too, so those wait for the
/// submission.
ClResult<> compile_for(Kernel &kernel, cl_command_queue queue, const pocl_argument *arguments, const Grid &grid,
                       const std::optional<compiler::WholeGrid> &part_of = std::nullopt) {
  Launch launch;
  place_launch(launch, kernel, arguments, grid, part_of);
  return kernel.has_code_for(launch.variant()) ? ClResult<>() : complete_launch(launch, queue, arguments);
}

ClResult<> check_and_compile(Kernel &kernel, cl_command_queue queue, const pocl_argument *arguments,
                             const Grid &full_groups, const Size3 &leftover) {
  const std::vector<RangePart> parts =
      leftover == Size3{} ? std::vector<RangePart>() : split_range(full_groups, leftover);
  const Grid &largest = parts.empty() ? full_groups : parts.back().grid;
  if (largest.empty())
    return {};

  LocalMemoryLayout local_memory(kernel.info);
  for (size_t index = 0; index < kernel.info.arguments.size(); ++index)
    if (kernel.info.arguments[index].kind == ArgumentKind::LocalPointer)
      local_memory.add(arguments[index].size);
  if (ClResult<> checked = check_limits(kernel, largest, local_memory); !checked)
    return checked;

  if (parts.empty())
    return compile_for(kernel, queue, arguments, full_groups);
  for (const RangePart &part : parts)
    if (ClResult<> compiled = compile_for(kernel, queue, arguments, part.grid, part.whole); !compiled)
      return compiled;
  return {};
}

} // namespace

cl_int check_launch(cl_command_queue queue, cl_kernel handle, const pocl_argument *arguments, cl_uint dimensions,
                    const size_t *offset, const size_t *global_size, const size_t *local_size) {
  Grid full_groups{dimensions, size3(offset), size3(local_size)};
  Size3 leftover{};
  for (cl_uint i = 0; i < dimensions; ++i) {
    const size_t items = global_size ? global_size[i] : 0;
    full_groups.groups[i] = items / local_size[i];
    leftover[i] = items % local_size[i];
  }
  Kernel &kernel = KernelData::of(handle, queue->device).kernel;
  const ClResult<> checked =
      &kernel.program.device() == &device_of(queue->device)
          ? check_and_compile(kernel, queue, arguments, full_groups, leftover)
          : cl_failure(CL_INVALID_PROGRAM_EXECUTABLE, "this device's build lacks it, or gives it other arguments or "
                                                      "another required work-group size than the program's last build");
  if (checked)
    return CL_SUCCESS;
  context_of(queue->context).report("kernel `" + kernel.name + "` cannot be launched: " + checked.error().message);
  return checked.error().code;
}

Grid full_groups_of(const _cl_command_run &run) {
  return {run.pc.work_dim, size3(run.pc.global_offset), size3(run.pc.local_size), size3(run.pc.num_groups)};
}

bool is_non_uniform(const _cl_command_run &run) { return size3(run.leftover_items) != Size3{}; }

std::vector<RangePart> parts_of(const _cl_command_run &run) {
  return split_range(full_groups_of(run), size3(run.leftover_items));
}

ClResult<> build_launch(Launch &launch, cl_command_queue queue, const _cl_command_run &run, const Grid &grid,
                        const std::optional<compiler::WholeGrid> &part_of) {
  const KernelData &data = KernelData::of(run.kernel, queue->device);
  launch.label = data.label;
  place_launch(launch, data.kernel, run.arguments, grid, part_of);
  return complete_launch(launch, queue, run.arguments);
}

} // namespace rvx::umd
