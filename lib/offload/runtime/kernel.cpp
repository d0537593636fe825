#include "runtime/session.h"
#include "rvx/cl_ext.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace rvx::offload {

class Kernel {
public:
  ImageHeader header;
  std::vector<ImageArgument> arguments;
  Owned<cl_program> program;
  Owned<cl_kernel> handle;
  size_t max_group_items = 1;
  std::string build_log; ///< why there is no handle
  std::string label;     ///< of the last launch

  const void *lanes_image = nullptr;
  Kernel *for_lanes = nullptr;
  std::once_flag has_loaded_lanes;
};

namespace {

std::string read_build_log(const Session &session, cl_program program) {
  size_t bytes = 0;
  api().clGetProgramBuildInfo(program, session.device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &bytes);
  std::string log(bytes, '\0');
  api().clGetProgramBuildInfo(program, session.device, CL_PROGRAM_BUILD_LOG, bytes, log.data(), nullptr);
  return log.c_str();
}

/// A kernel that the device refuses is reported when it is launched, since only then does it have a label.
void build(Kernel &kernel, Session &session, const std::string &modules) {
  const auto *bitcode = reinterpret_cast<const unsigned char *>(modules.data());
  const size_t bytes = modules.size();
  kernel.program = create("load a kernel", api().clCreateProgramWithBinary, session.context(), 1U, &session.device,
                          &bytes, &bitcode, nullptr);
  if (api().clBuildProgram(kernel.program.get(), 1, &session.device, "", nullptr, nullptr) != CL_SUCCESS) {
    kernel.build_log = read_build_log(session, kernel.program.get());
    return;
  }
  kernel.handle = create("create a kernel", api().clCreateKernel, kernel.program.get(), image_kernel_name);
  check(api().clGetKernelWorkGroupInfo(kernel.handle.get(), session.device, CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t),
                                       &kernel.max_group_items, nullptr),
        "query a kernel");
}

/// `buffer` keeps a large closure until the launch is enqueued.
cl_int set_argument(const Session &session, const Kernel &kernel, cl_uint index, const char *closure, const Grid &grid,
                    Owned<cl_mem> &buffer) {
  const ImageArgument &argument = kernel.arguments[index];
  const cl_kernel handle = kernel.handle.get();
  const char *field = closure + argument.offset;
  switch (argument.kind) {
  case ImageArgument::Value:
    return api().clSetKernelArg(handle, index, argument.bytes, field);
  case ImageArgument::Pointer: {
    void *address = nullptr;
    std::memcpy(&address, field, sizeof address);
    return api().clSetKernelArgSVMPointer(handle, index, address);
  }
  case ImageArgument::Buffer: {
    buffer = create("copy a closure to the device", api().clCreateBuffer, session.context(),
                    cl_mem_flags{CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR}, size_t{argument.bytes},
                    const_cast<char *>(field));
    const cl_mem memory = buffer.get();
    return api().clSetKernelArg(handle, index, sizeof(cl_mem), &memory);
  }
  case ImageArgument::Local:
    return api().clSetKernelArg(handle, index, std::max<size_t>(grid.local_bytes, 1), nullptr);
  case ImageArgument::Shared:
    return api().clSetKernelArgSVMPointer(handle, index, session.shared());
  }
  return CL_INVALID_BINARY;
}

/// Empty if the launch can be made.
std::string reason_to_refuse(const Session &session, const Kernel &kernel, const Grid &grid) {
  if (!kernel.handle)
    return "it cannot be built for " + session.info.name + ":\n" + kernel.build_log;
  if (const size_t items = grid.items[0] * grid.items[1] * grid.items[2]; items > kernel.max_group_items)
    return "it asks for " + std::to_string(items) + " threads in a team, and can have " +
           std::to_string(kernel.max_group_items);
  if (grid.local_bytes > session.info.local_bytes)
    return "it needs " + std::to_string(grid.local_bytes) +
           " bytes of local memory for each team, and the device has " + std::to_string(session.info.local_bytes);
  return {};
}

/// An image may lie at any address.
template <typename T>
T read_from(const void *image, size_t offset = 0) {
  T part;
  std::memcpy(&part, static_cast<const char *>(image) + offset, sizeof part);
  return part;
}

std::string_view bitcode_of(const void *image) {
  const auto header = read_from<ImageHeader>(image);
  return {static_cast<const char *>(image) + sizeof header + header.argument_count * sizeof(ImageArgument),
          header.bitcode_bytes};
}

/// Appends the modules of the files whose functions the kernel calls, directly or not. One file of bitcode may hold
/// several modules, one after another behind a single magic number.
void add_imports(const LinkedImage &kernel_image, std::string &modules, ImageHeader &header) {
  constexpr size_t magic_bytes = 4;
  std::vector<const LinkedImage *> images{&kernel_image};
  for (size_t next = 0; next < images.size(); ++next)
    for (const LinkedImage *file :
         std::span(reinterpret_cast<const LinkedImage *const *>(images[next] + 1), images[next]->import_count))
      if (file && std::ranges::count(images, file) == 0) {
        images.push_back(file);
        modules += bitcode_of(file->plain).substr(magic_bytes);
        header.exchange_bytes = std::max(header.exchange_bytes, read_from<ImageHeader>(file->plain).exchange_bytes);
      }
}

} // namespace

Kernel &load_kernel(const void *image) {
  auto kernel = std::make_unique<Kernel>();
  const auto start = read_from<ImageHeader>(image);
  if (start.magic != image_magic)
    throw Error("rvx: a kernel's image is corrupt");
  if (start.version != image_version && start.version != linked_image_version)
    throw Error("rvx: this program has kernels of version " + std::to_string(start.version) +
                ", and needs a later release of pocl-rvx");
  const auto *linked = start.version == linked_image_version ? static_cast<const LinkedImage *>(image) : nullptr;
  const void *plain = linked ? linked->plain : image;
  kernel->header = read_from<ImageHeader>(plain);
  for (size_t index = 0; index < kernel->header.argument_count; ++index)
    kernel->arguments.push_back(read_from<ImageArgument>(plain, sizeof(ImageHeader) + index * sizeof(ImageArgument)));
  std::string modules(bitcode_of(plain));
  if (linked) {
    kernel->lanes_image = linked->for_lanes;
    add_imports(*linked, modules, kernel->header);
  }

  Session &session = Session::get();
  build(*kernel, session, modules);
  const std::lock_guard lock(session.mutex);
  static auto &kernels = *new std::vector<std::unique_ptr<Kernel>>;
  return *kernels.emplace_back(std::move(kernel));
}

Kernel *lanes_kernel_of(Kernel &kernel) {
  if (kernel.lanes_image && Session::get().runs_vector_code) // else plain loops are faster
    std::call_once(kernel.has_loaded_lanes, [&] { kernel.for_lanes = &load_kernel(kernel.lanes_image); });
  return kernel.for_lanes;
}

size_t max_group_items_of(const Kernel &kernel) { return kernel.max_group_items; }
size_t exchange_bytes_of(const Kernel &kernel) { return kernel.header.exchange_bytes; }

void enqueue(Kernel &kernel, const void *closure, const Grid &grid, const std::string &label) {
  Session &session = Session::get();
  const std::lock_guard lock(session.mutex);
  const auto refuse = [&](const std::string &reason) { throw Error("rvx: cannot launch `" + label + "`: " + reason); };
  if (const std::string reason = reason_to_refuse(session, kernel, grid); !reason.empty())
    refuse(reason);

  cl_int status = CL_SUCCESS;
  if (label != kernel.label) {
    kernel.label = label;
    status =
        api().clSetKernelExecInfo(kernel.handle.get(), CL_KERNEL_EXEC_INFO_LABEL_RVX, label.size() + 1, label.c_str());
  }
  Owned<cl_mem> buffer;
  for (cl_uint index = 0; status == CL_SUCCESS && index < kernel.arguments.size(); ++index)
    status = set_argument(session, kernel, index, static_cast<const char *>(closure), grid, buffer);

  cl_event event = nullptr;
  size_t global[3];
  cl_uint dimensions = 1;
  for (cl_uint dimension = 0; dimension < 3; ++dimension) {
    global[dimension] = grid.groups[dimension] * grid.items[dimension];
    if (global[dimension] != 1 || grid.offset[dimension] != 0)
      dimensions = dimension + 1;
  }
  if (status == CL_SUCCESS)
    status = api().clEnqueueNDRangeKernel(session.queue(), kernel.handle.get(), dimensions, grid.offset, global,
                                          grid.items, 0, nullptr, &event);
  if (status != CL_SUCCESS) {
    const std::string report = session.last_report();
    refuse(report.empty() ? "OpenCL error " + std::to_string(status) : report);
  }
  session.track(event, true);
}

} // namespace rvx::offload
