// Kernel objects: what PoCL is told of them.
#include "pocl/launches.h"
#include "pocl/malloc_data.h"
#include "pocl/objects.h"
#include "pocl/operations.h"
#include "rvx/cl_ext.h"
#include "rvx/compiler/local_size.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace rvx::umd {
namespace {

using compiler::ArgumentKind;

constexpr size_t max_label_bytes = 4096;

cl_kernel_arg_address_qualifier address_qualifier(ArgumentKind kind) {
  switch (kind) {
  case ArgumentKind::GlobalPointer:
  case ArgumentKind::Image:
    return CL_KERNEL_ARG_ADDRESS_GLOBAL;
  case ArgumentKind::ConstantPointer:
    return CL_KERNEL_ARG_ADDRESS_CONSTANT;
  case ArgumentKind::LocalPointer:
    return CL_KERNEL_ARG_ADDRESS_LOCAL;
  default:
    return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  }
}

cl_kernel_arg_access_qualifier access_qualifier(compiler::ImageAccess access) {
  switch (access) {
  case compiler::ImageAccess::ReadOnly:
    return CL_KERNEL_ARG_ACCESS_READ_ONLY;
  case compiler::ImageAccess::WriteOnly:
    return CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
  case compiler::ImageAccess::ReadWrite:
    return CL_KERNEL_ARG_ACCESS_READ_WRITE;
  default:
    return CL_KERNEL_ARG_ACCESS_NONE;
  }
}

pocl_argument_type argument_type(ArgumentKind kind) {
  switch (kind) {
  case ArgumentKind::Value:
    return POCL_ARG_TYPE_NONE;
  case ArgumentKind::Image:
    return POCL_ARG_TYPE_IMAGE;
  case ArgumentKind::Sampler:
    return POCL_ARG_TYPE_SAMPLER;
  default:
    return POCL_ARG_TYPE_POINTER;
  }
}

pocl_argument_info describe_argument(const compiler::ArgumentInfo &argument) {
  return {.type_name = malloc_copy(argument.type_name),
          .name = malloc_copy(argument.name),
          .address_qualifier = address_qualifier(argument.kind),
          .access_qualifier = access_qualifier(argument.access),
          .type_qualifier = (argument.is_const ? CL_KERNEL_ARG_TYPE_CONST : 0U) |
                            (argument.is_restrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0U) |
                            (argument.is_volatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0U),
          .type = argument_type(argument.kind),
          .type_size = argument.size};
}

/// A binary says how it was compiled, but the options with which it is built may still ask for uniform work-groups.
bool allows_smaller_groups(const compiler::KernelInfo &info, cl_program program) {
  const std::string_view options = program->compiler_options ? program->compiler_options : "";
  if (!program->source && options.find("-cl-uniform-work-group-size") != std::string_view::npos)
    return false;
  return !info.needs_uniform_groups || program->num_builtin_kernels > 0;
}

/// Null if the device's build has no such kernel, or is another driver's.
Kernel *find_kernel(cl_program program, cl_uint device_index, std::string_view name) {
  if (!is_rvx_device(program->devices[device_index]))
    return nullptr;
  std::deque<Kernel> &kernels = program_of(program, device_index)->kernels();
  const auto found = std::ranges::find(kernels, name, &Kernel::name);
  return found == kernels.end() ? nullptr : &*found;
}

/// PoCL checks arguments and local sizes against one description of a kernel, for all of its devices.
bool has_same_interface(const compiler::KernelInfo &first, const compiler::KernelInfo &second) {
  const auto shape = [](const compiler::ArgumentInfo &each) { return std::tuple(each.kind, each.access, each.size); };
  return first.required_local_size == second.required_local_size &&
         std::ranges::equal(first.arguments, second.arguments, {}, shape, shape);
}

void describe_kernel(const Kernel &kernel, cl_program program, pocl_kernel_metadata_t &meta) {
  const compiler::KernelInfo &info = kernel.info;
  meta.name = malloc_copy(kernel.name);
  meta.alias = info.name.c_str(); // PyOpenCL cannot make a kernel whose name has dots, as built-in ones do
  meta.attributes = malloc_copy(info.attributes);
  meta.arg_info = malloc_array<pocl_argument_info>(info.arguments.size());
  for (const compiler::ArgumentInfo &argument : info.arguments)
    meta.arg_info[meta.num_args++] = describe_argument(argument);
  meta.has_arg_metadata = POCL_HAS_KERNEL_ARG_ADDRESS_QUALIFIER | POCL_HAS_KERNEL_ARG_ACCESS_QUALIFIER |
                          POCL_HAS_KERNEL_ARG_TYPE_NAME | POCL_HAS_KERNEL_ARG_TYPE_QUALIFIER | POCL_HAS_KERNEL_ARG_NAME;
  std::ranges::copy(info.required_local_size, meta.reqd_wg_size);
  meta.allows_smaller_groups = allows_smaller_groups(info, program);
  meta.builtin_kernel = program->num_builtin_kernels > 0;
  std::ranges::fill(meta.builtin_max_global_work.size, INT32_MAX);

  meta.max_workgroup_size = malloc_array<size_t>(program->num_devices);
  meta.preferred_wg_multiple = malloc_array<size_t>(program->num_devices);
  meta.max_subgroups = malloc_array<size_t>(program->num_devices);
  meta.local_mem_size = malloc_array<cl_ulong>(program->num_devices);
  meta.private_mem_size = malloc_array<cl_ulong>(program->num_devices);
  for (cl_uint i = 0; i < program->num_devices; ++i) {
    cl_device_id device = program->devices[i];
    const Kernel *found = find_kernel(program, i, kernel.name);
    const compiler::KernelInfo &own = found ? found->info : info;
    uint64_t items = is_rvx_device(device) ? device_of(device).max_items_for(own) : device->max_work_group_size;
    meta.preferred_wg_multiple[i] = device->preferred_wg_size_multiple;
    // Applications take their local size from these two answers, so it has to be one that there is code for.
    if (found && !compiler::has_compiler())
      for (const compiler::Size3 &size : compiler::native_local_sizes(found->program.native(), own.name))
        if (const uint64_t stored = size[0] * size[1] * size[2];
            stored <= items && (size[0] == stored || size == own.required_local_size)) {
          meta.preferred_wg_multiple[i] = items = stored;
          break;
        }
    meta.max_workgroup_size[i] = items;
    meta.max_subgroups[i] = (items + compiler::sub_group_size - 1) / compiler::sub_group_size;
    meta.local_mem_size[i] = own.static_local_bytes;
    meta.private_mem_size[i] = own.private_bytes;
  }
}

int setup_metadata(cl_device_id, cl_program program, unsigned device_index) {
  const std::deque<Kernel> &kernels = program_of(program, device_index)->kernels();
  if (kernels.empty())
    return true;
  try {
    program->kernel_meta = malloc_array<pocl_kernel_metadata_t>(kernels.size());
    for (const Kernel &kernel : kernels)
      describe_kernel(kernel, program, program->kernel_meta[program->num_kernels++]);
  } catch (const std::bad_alloc &) {
    return false;
  }
  return true;
}

/// PoCL's description of the kernel comes from the program's first device, which was part of the last build. Another
/// device may have an older build in which the kernel differs. That must not stop the newer one from running, so such a
/// device is given the first one's kernel here, and check_launch refuses to launch it there.
int create_kernel(cl_device_id, cl_program program, cl_kernel kernel, unsigned device_index) {
  Kernel *const first = find_kernel(program, 0, kernel->meta->name);
  Kernel *found = find_kernel(program, device_index, kernel->meta->name);
  if (first && !(found && has_same_interface(first->info, found->info)))
    found = first;
  if (!found || found->info.arguments.size() != kernel->meta->num_args)
    return CL_INVALID_KERNEL_DEFINITION;
  kernel->data[device_index] = new KernelData{*found};
  return CL_SUCCESS;
}

int free_kernel(cl_device_id, cl_program, cl_kernel kernel, unsigned device_index) {
  delete static_cast<KernelData *>(std::exchange(kernel->data[device_index], nullptr));
  return CL_SUCCESS;
}

void set_label(cl_kernel kernel, std::string_view text) {
  const auto label = text.empty() ? nullptr : std::make_shared<const std::string>(text);
  for (cl_device_id device : std::span(kernel->program->devices, kernel->program->num_devices))
    if (is_rvx_device(device))
      KernelData::of(kernel, device).label = label;
}

cl_int set_execution_info(cl_device_id, unsigned, cl_kernel kernel, cl_uint name, size_t size, const void *value) {
  if (!value)
    return CL_INVALID_VALUE;
  switch (name) {
  case CL_KERNEL_EXEC_INFO_SVM_PTRS: // a kernel reaches all of its context's SVM anyway
    return size % sizeof(void *) == 0 ? CL_SUCCESS : CL_INVALID_VALUE;
  case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
    if (size != sizeof(cl_bool))
      return CL_INVALID_VALUE;
    return *static_cast<const cl_bool *>(value) ? CL_INVALID_OPERATION : CL_SUCCESS;
  case CL_KERNEL_EXEC_INFO_LABEL_RVX: {
    const auto *text = static_cast<const char *>(value);
    set_label(kernel, {text, strnlen(text, std::min(size, max_label_bytes))});
    return CL_SUCCESS;
  }
  default:
    return CL_INVALID_VALUE;
  }
}

/// A native binary's kernel gets a size that it has code for.
compiler::Size3 local_size_for(const Kernel &kernel, const compiler::Size3 &global) {
  const Device &device = kernel.program.device();
  const uint64_t max_items = device.max_items_for(kernel.info);
  for (const compiler::Size3 &size : compiler::native_local_sizes(kernel.program.native(), kernel.info.name))
    if (size[0] * size[1] * size[2] <= max_items &&
        std::ranges::equal(global, size, [](uint64_t all, uint64_t group) { return all % group == 0; }))
      return size;
  return compiler::choose_local_size(global, device.harts, max_items, kernel.info, device.target);
}

void compute_local_size(cl_device_id id, cl_kernel kernel, unsigned, size_t x, size_t y, size_t z, size_t *local_x,
                        size_t *local_y, size_t *local_z) {
  const compiler::Size3 size = local_size_for(KernelData::of(kernel, id).kernel, {x, y, z});
  std::tie(*local_x, *local_y, *local_z) = std::tuple(size[0], size[1], size[2]);
}

} // namespace

void add_kernel_operations(pocl_device_ops &ops) {
  ops.setup_metadata = setup_metadata;
  ops.create_kernel = guarded<create_kernel>;
  ops.free_kernel = free_kernel;
  ops.set_kernel_exec_info_ext = guarded<set_execution_info>;
  ops.compute_local_size = compute_local_size;
  ops.check_launch = guarded<check_launch>;
  ops.sub_group_size = compiler::sub_group_size;
}

} // namespace rvx::umd
