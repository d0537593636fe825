// The rvx platform of the installation that this library belongs to, reached without the ICD loader: so a program
// finds it whatever platforms the machine has registered.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <memory>
#include <string>
#include <vector>

namespace rvx::offload {

/// The platform's functions. Like the others here, it throws Error if the platform cannot be loaded.
const cl_icd_dispatch &api();

std::vector<cl_device_id> platform_devices();

/// Throws Error unless `status` is CL_SUCCESS.
void check(cl_int status, std::string_view action);

struct Release {
  void operator()(cl_context context) const { api().clReleaseContext(context); }
  void operator()(cl_command_queue queue) const { api().clReleaseCommandQueue(queue); }
  void operator()(cl_program program) const { api().clReleaseProgram(program); }
  void operator()(cl_kernel kernel) const { api().clReleaseKernel(kernel); }
  void operator()(cl_event event) const { api().clReleaseEvent(event); }
  void operator()(cl_mem buffer) const { api().clReleaseMemObject(buffer); }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Calls one of the API's clCreate functions, whose last parameter is the status.
template <typename Handle, typename... Parameters, typename... Arguments>
Owned<Handle> create(std::string_view action, Handle (*function)(Parameters...), Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Owned<Handle> made(function(arguments..., &status));
  check(status, action);
  return made;
}

} // namespace rvx::offload
