#include "runtime/platform.h"

#include "rvx/offload/runtime.h"
#include "rvx/support/layout.h"

#include <dlfcn.h>

namespace rvx::offload {
namespace {

cl_platform_id load_platform() {
  const std::filesystem::path path = layout::root() / "lib/libpocl-rvx.so";
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library)
    throw Error(std::string("rvx: cannot load the OpenCL platform: ") + dlerror());
  const auto find = reinterpret_cast<void *(*)(const char *)>(dlsym(library, "clGetExtensionFunctionAddress"));
  const auto list = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(find ? find("clIcdGetPlatformIDsKHR") : nullptr);
  cl_platform_id platform = nullptr;
  if (!list || list(1, &platform, nullptr) != CL_SUCCESS || !platform)
    throw Error("rvx: " + path.string() + " has no OpenCL platform");
  return platform;
}

cl_platform_id platform() {
  static const cl_platform_id loaded = load_platform();
  return loaded;
}

} // namespace

Error::~Error() = default;

// cl_khr_icd puts the address of the dispatch table first in every object.
const cl_icd_dispatch &api() { return **reinterpret_cast<const cl_icd_dispatch *const *>(platform()); }

std::vector<cl_device_id> platform_devices() {
  cl_uint count = 0;
  if (api().clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS)
    return {};
  std::vector<cl_device_id> devices(count);
  check(api().clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr), "list the devices");
  return devices;
}

void check(cl_int status, std::string_view action) {
  if (status != CL_SUCCESS)
    throw Error("rvx: cannot " + std::string(action) + ": OpenCL error " + std::to_string(status));
}

} // namespace rvx::offload
