// What a device advertises. Nothing is listed here that the device or the compiler lacks.
#include "pocl/operations.h"

#include "base/clock.h"
#include "extension_lists.h"
#include "rvx/compiler/compiler.h"
#include "rvx/compiler/embedded.h"
#include "rvx/kernel/builtin_kernels.h"
#include "rvx/kernel/image.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <deque>
#include <sstream>

namespace rvx::umd {
namespace {

/// PoCL keeps pointers into these for the life of the process.
template <typename T>
T &keep(T value) {
  static auto &kept = *new std::deque<T>;
  return kept.emplace_back(std::move(value));
}

cl_name_version name_version(std::string_view name, cl_version version) {
  cl_name_version entry{version, {}};
  name.copy(entry.name, sizeof entry.name - 1);
  return entry;
}

std::string joined(const std::vector<cl_name_version> &entries, char separator) {
  std::string text;
  for (const cl_name_version &entry : entries)
    text.append(text.empty() ? 0 : 1, separator).append(entry.name);
  return text;
}

bool has(const std::vector<std::string> &names, std::string_view name) { return std::ranges::count(names, name) > 0; }

/// OpenCL allows only that profile to have no compiler.
bool has_embedded_profile(const compiler::Target &target) {
  return compiler::is_embedded(target) || !compiler::has_compiler();
}

std::vector<cl_name_version> extensions_of(const compiler::Target &target, bool has_peers) {
  std::vector<std::string> names = compiler::language_extensions(target);
  for (const char *name :
       {"cl_khr_create_command_queue", "cl_khr_device_uuid", "cl_khr_extended_versioning", "cl_khr_icd",
        "cl_khr_image2d_from_buffer", "cl_khr_suggested_local_work_size", "cl_rvx_kernel_label"})
    names.emplace_back(name);
  if (has_embedded_profile(target)) // in that profile, 64-bit integers are optional
    names.emplace_back("cles_khr_int64");
  if (!compiler::spirv_versions().empty())
    for (const char *name :
         {"cl_khr_il_program", "cl_khr_spirv_linkonce_odr", "cl_khr_spirv_no_integer_wrap_decoration"})
      names.emplace_back(name);
  std::vector extensions{name_version("cl_khr_command_buffer", CL_MAKE_VERSION(0, 9, 4))};
  if (has_peers)
    extensions.push_back(name_version("cl_khr_command_buffer_multi_device", CL_MAKE_VERSION(0, 9, 1)));
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  for (const std::string &name : names)
    if (!name.starts_with("cl_khr_command_buffer"))
      extensions.push_back(name_version(name, CL_MAKE_VERSION(name == "cl_khr_integer_dot_product" ? 2 : 1, 0, 0)));
  return extensions;
}

void describe_identity(const Device &device, cl_device_id id) {
  static cl_bool available = CL_TRUE;
  id->available = &available;
  id->type = device.is_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ACCELERATOR;
  id->short_name = "rvx";
  id->long_name = device.name.c_str();
  id->vendor = device.vendor.c_str();
  id->vendor_id = device.vendor_id;
  id->profile = has_embedded_profile(device.target) ? "EMBEDDED_PROFILE" : "FULL_PROFILE";
  // darktable takes a device with "pocl" in its version for PoCL's CPU device, and refuses it.
  id->version = keep((device.is_gpu ? "OpenCL 3.0 rvx " : "OpenCL 3.0 pocl-rvx ") + device.target.isa).c_str();
  if (!device.version_text.empty())
    id->version = keep("OpenCL 3.0 " + device.version_text).c_str();
  id->version_as_int = 300;
  id->version_as_cl = CL_MAKE_VERSION(3, 0, 0);
  // The form that the specification prescribes, with the date that means "never submitted".
  id->version_of_latest_passed_cts = "v0000-01-01-00";
  int version = 0; // major * 10000 + minor * 100 + patch
  rvxDriverGetVersion(&version);
  id->driver_version = keep(std::to_string(version / 10000) + "." + std::to_string(version / 100 % 100) + "." +
                            std::to_string(version % 100))
                           .c_str();
  id->compiler_available = id->linker_available = compiler::has_compiler();
}

void describe_execution(const Device &device, cl_device_id id) {
  id->execution_capabilities = CL_EXEC_KERNEL;
  id->on_host_queue_props = CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  id->queue_properties = id->on_host_queue_props;
  id->profiling_timer_resolution = device.models_event_times ? 1 : std::max<uint64_t>(second_ns / device.timer_hz, 1);
  id->max_clock_frequency = (device.model.clock_hz + 500'000) / 1'000'000;
  id->max_compute_units = device.harts;
  id->max_work_item_dimensions = 3;
  std::ranges::copy(device.max_group_size, id->max_work_item_sizes);
  id->max_work_group_size = device.max_group_items;
  id->preferred_wg_size_multiple = std::max(device.target.vlen / 8, compiler::sub_group_size);
  id->max_num_sub_groups = (device.max_group_items + compiler::sub_group_size - 1) / compiler::sub_group_size;
  id->sub_group_independent_forward_progress = id->non_uniform_work_group_support = CL_TRUE;
  // The buffer also holds each call's format and the sizes of its values, so only a quarter is promised.
  id->printf_buffer_size = device.printf_buffer_bytes() / 4;
  // Half of the block is left for its header and for padding between arguments.
  id->max_parameter_size = std::min<uint64_t>(device.max_argument_bytes / 2, 4096);
}

void describe_memory(const Device &device, cl_device_id id) {
  id->address_bits = 64;
  id->endian_little = id->has_64bit_long = CL_TRUE;
  id->mem_base_addr_align = id->min_data_type_align_size = 128;
  id->global_mem_size = device.memory_bytes;
  id->max_mem_alloc_size = device.target.max_buffer_bytes;
  id->global_mem_cache_type = device.cache_bytes != 0 ? CL_READ_WRITE_CACHE : CL_NONE;
  id->global_mem_cache_size = device.cache_bytes;
  id->global_mem_cacheline_size = device.cache_bytes != 0 ? device.cache_line_bytes : 64;
  id->max_constant_buffer_size = std::min<uint64_t>(id->max_mem_alloc_size, 4 << 20);
  id->max_constant_args = 64;
  id->global_var_max_size = id->global_var_pref_size = compiler::max_global_variable_bytes(device.target);
  id->local_mem_type = CL_GLOBAL;
  id->local_mem_size = device.target.local_memory_bytes;
  id->host_unified_memory = device.host_mapping;
  if (device.equal_addresses) {
    id->svm_allocation_priority = 1;
    id->svm_caps = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS;
  }
}

void describe_images(cl_device_id id) {
  auto &formats = keep(std::vector<cl_image_format>());
  for (const auto order : kernel::channel_orders)
    for (const auto type : kernel::channel_types)
      if (kernel::is_supported_format(order, type))
        formats.push_back({order, type});
  std::ranges::fill(id->image_formats, formats.data());
  std::ranges::fill(id->num_image_formats, formats.size());
  id->image_support = CL_TRUE;
  id->max_read_image_args = id->max_write_image_args = id->max_read_write_image_args = 128;
  id->max_samplers = 16;
  id->image2d_max_width = id->image2d_max_height = 16384;
  id->image3d_max_width = id->image3d_max_height = id->image3d_max_depth = id->image_max_array_size = 2048;
  id->image_max_buffer_size = std::max<uint64_t>(id->max_mem_alloc_size / 16, 65536);
}

void describe_arithmetic(const Device &device, const std::vector<std::string> &extensions, cl_device_id id) {
  const bool doubles = has(extensions, "cl_khr_fp64"), halves = has(extensions, "cl_khr_fp16");
  constexpr cl_device_fp_config ieee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
  id->single_fp_config = ieee | CL_FP_FMA | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  id->double_fp_config = doubles ? ieee | CL_FP_FMA | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF : 0;
  id->half_fp_config = halves ? ieee : 0;
  id->single_fp_atomic_caps = CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT | CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT |
                              CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT;
  id->double_fp_atomic_caps = doubles ? id->single_fp_atomic_caps : 0;

  // Work-items become the lanes, so scalar source is the best kind.
  id->preferred_vector_width_char = id->preferred_vector_width_short = id->preferred_vector_width_int = 1;
  id->preferred_vector_width_long = id->preferred_vector_width_float = 1;
  id->preferred_vector_width_double = doubles;
  id->preferred_vector_width_half = id->native_vector_width_half = halves;
  const auto lanes = [&](unsigned bits) { return std::clamp(device.target.vlen / bits, 1U, 16U); };
  id->native_vector_width_char = lanes(8);
  id->native_vector_width_short = lanes(16);
  id->native_vector_width_int = id->native_vector_width_float = lanes(32);
  id->native_vector_width_long = lanes(64);
  id->native_vector_width_double = doubles ? lanes(64) : 0;
}

void describe_language(const Device &device, cl_device_id id) {
  static const cl_name_version versions[] = {{CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
                                             {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
                                             {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
                                             {CL_MAKE_VERSION(3, 0, 0), "OpenCL C"}};
  id->opencl_c_with_version = versions;
  id->num_opencl_c_with_version = std::size(versions);

  const std::vector<std::string> names = compiler::language_features(device.target);
  auto &features = keep(std::vector<cl_name_version>());
  for (const std::string &name : names)
    features.push_back(name_version(name, CL_MAKE_VERSION(3, 0, 0)));
  id->opencl_features_with_version = features.data();
  id->num_opencl_features_with_version = features.size();
  id->generic_as_support = has(names, "__opencl_c_generic_address_space");
  id->wg_collective_func_support = has(names, "__opencl_c_work_group_collective_functions");
  id->atomic_memory_capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                                   CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
                                   CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
  id->atomic_fence_capabilities = id->atomic_memory_capabilities | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM;
}

void describe_spirv(cl_device_id id) {
  const std::string &versions = keep(compiler::spirv_versions());
  auto &entries = keep(std::vector<cl_name_version>());
  std::istringstream words(versions);
  unsigned major = 0, minor = 0;
  for (std::string word; words >> word;)
    if (std::sscanf(word.c_str(), "SPIR-V_%u.%u", &major, &minor) == 2)
      entries.push_back(name_version("SPIR-V", CL_MAKE_VERSION(major, minor, 0)));
  id->supported_spir_v_versions = versions.c_str();
  id->ils_with_version = entries.data();
  id->num_ils_with_version = entries.size();
}

void describe_extensions(const Device &device, bool has_peers, cl_device_id id) {
  const auto &extensions = keep(extensions_of(device.target, has_peers));
  id->extensions_with_version = extensions.data();
  id->num_extensions_with_version = extensions.size();
  id->extensions = keep(joined(extensions, ' ')).c_str();
}

void describe_builtin_kernels(const Device &device, cl_device_id id) {
  auto &kernels = keep(std::vector<cl_name_version>());
  for (const kernel::BuiltinKernel &builtin : kernel::builtin_kernels())
    kernels.push_back(name_version(builtin.name, CL_MAKE_VERSION(1, 0, 0)));
  for (const auto &[name, file] : device.own_kernels)
    kernels.push_back(name_version(name, CL_MAKE_VERSION(1, 0, 0)));
  id->builtin_kernels_with_version = kernels.data();
  id->num_builtin_kernels = kernels.size();
  id->builtin_kernel_list = keep(joined(kernels, ';')).data();
}

/// Descriptions that do not load have no devices; the error is reported when devices are asked for.
cl_int visit_described_extensions(pocl_extension_visitor visit, void *data) {
  int count = 0;
  if (rvxGetDeviceCount(&count) != RVX_SUCCESS)
    return CL_DEVICE_NOT_FOUND;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    const Result<compiler::Target> target = target_of_device(ordinal);
    if (!target)
      return CL_DEVICE_NOT_FOUND;
    const auto extensions = extensions_of(*target, count > 1);
    visit(data, joined(extensions, ' ').c_str(), extensions.data(), extensions.size());
  }
  return CL_SUCCESS;
}

} // namespace

void describe_device(const Device &device, bool has_peers, cl_device_id id) {
  describe_identity(device, id);
  describe_execution(device, id);
  describe_memory(device, id);
  describe_images(id);
  describe_arithmetic(device, compiler::language_extensions(device.target), id);
  describe_language(device, id);
  describe_spirv(id);
  describe_extensions(device, has_peers, id);
  if (compiler::has_compiler()) // they are compiled when a program asks for them
    describe_builtin_kernels(device, id);
}

} // namespace rvx::umd

/// The extensions of each device that RVX_DEVICE names, without starting any.
extern "C" __attribute__((visibility("default"))) void pocl_rvx_visit_extension_lists(pocl_extension_visitor visit,
                                                                                      void *data) {
  rvx::umd::guarded<rvx::umd::visit_described_extensions>(visit, data);
}

/// The name that the first description gives the platform, without starting its device; empty if it gives none.
extern "C" __attribute__((visibility("default"))) const char *pocl_rvx_platform_name() {
  const char *name = "";
  return rvxDescriptionGetString(&name, RVX_STRING_PLATFORM_NAME, 0) == RVX_SUCCESS ? name : "";
}
