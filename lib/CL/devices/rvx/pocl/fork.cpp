// OpenCL in a forked child. The objects that it inherits are served by threads that stayed with the parent, their locks
// may be held for ever, and their device memory is still the parent's. So the child gets a dispatch table whose
// functions refuse an inherited object before they touch it. Queries that only read fields stay as they are.
#include "pocl/fork.h"

#include "pocl_fork.h"
#include "rvx/support/log.h"

#include <algorithm>
#include <atomic>
#include <pthread.h>
#include <span>
#include <tuple>

// PoCL declares the table under the same name, as an array of untyped pointers.
#define _cl_icd_dispatch typed_icd_dispatch
#include <CL/cl_icd.h>
#undef _cl_icd_dispatch

namespace rvx::umd {
namespace {

using Table = cl_icd_dispatch;

/// PoCL's table, which every object points at, and its content before the first fork.
Table *table = nullptr;
Table original;

cl_int refuse() {
  static std::atomic_flag explained;
  if (!explained.test_and_set())
    RVX_LOG(Error,
            "an OpenCL object belongs to the process that this one was forked from; fork before the first use of "
            "the device, or exec");
  return CL_DEVICE_NOT_AVAILABLE;
}

/// For references: the parent owns the object, so a child that tidies up has nothing to do.
cl_int ignore() { return CL_SUCCESS; }

/// Stands in for a function whose first argument is an object.
template <auto entry, cl_int answer(), typename Result, typename Object, typename... Rest>
Result guard(Object object, Rest... rest) {
  if (!object || !pocl_is_inherited(object->id))
    return (original.*entry)(object, rest...);
  [[maybe_unused]] const cl_int code = answer();
  if constexpr (std::is_same_v<Result, cl_int>) {
    return code;
  } else {
    // A function that returns something else gives its error code through its last argument, if at all.
    const auto last = std::get<sizeof...(Rest)>(std::tuple(object, rest...));
    if constexpr (std::is_same_v<decltype(last), cl_int *const>)
      if (last)
        *last = code;
    return Result();
  }
}

template <cl_int answer(), auto... entries>
void install_guards() {
  ((table->*entries = guard<entries, answer>), ...);
}

/// What had not ended at the fork never will in the child.
cl_int inherited_status(cl_event event) { return event->status > CL_COMPLETE ? refuse() : event->status; }

bool is_inherited(cl_event event) { return event && pocl_is_inherited(event->id); }

cl_int wait_for_events(cl_uint count, const cl_event *list) {
  const std::span events(list, list ? count : 0);
  if (std::ranges::none_of(events, is_inherited))
    return original.clWaitForEvents(count, list);
  const bool complete = std::ranges::all_of(
      events, [](cl_event event) { return is_inherited(event) && inherited_status(event) == CL_COMPLETE; });
  return complete ? CL_SUCCESS : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

cl_int get_event_info(cl_event event, cl_event_info name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret) {
  if (!is_inherited(event))
    return original.clGetEventInfo(event, name, param_value_size, param_value, param_value_size_ret);
  if (name != CL_EVENT_COMMAND_EXECUTION_STATUS)
    return refuse();
  if (param_value && param_value_size < sizeof(cl_int))
    return CL_INVALID_VALUE;
  if (param_value)
    *static_cast<cl_int *>(param_value) = inherited_status(event);
  if (param_value_size_ret)
    *param_value_size_ret = sizeof(cl_int);
  return CL_SUCCESS;
}

void start_child() {
  install_guards<ignore, &Table::clRetainContext, &Table::clReleaseContext, &Table::clRetainCommandQueue,
                 &Table::clReleaseCommandQueue, &Table::clRetainMemObject, &Table::clReleaseMemObject,
                 &Table::clRetainSampler, &Table::clReleaseSampler, &Table::clRetainProgram, &Table::clReleaseProgram,
                 &Table::clRetainKernel, &Table::clReleaseKernel, &Table::clRetainEvent, &Table::clReleaseEvent,
                 &Table::clSVMFree>();
  install_guards<
      refuse, &Table::clGetProgramInfo, &Table::clGetProgramBuildInfo, &Table::clBuildProgram, &Table::clCompileProgram,
      &Table::clLinkProgram, &Table::clSetProgramSpecializationConstant, &Table::clCreateProgramWithSource,
      &Table::clCreateProgramWithBinary, &Table::clCreateProgramWithBuiltInKernels, &Table::clCreateProgramWithIL,
      &Table::clCreateKernel, &Table::clCreateKernelsInProgram, &Table::clCloneKernel, &Table::clSetKernelExecInfo,
      &Table::clCreateCommandQueue, &Table::clCreateCommandQueueWithProperties, &Table::clCreateBuffer,
      &Table::clCreateBufferWithProperties, &Table::clCreateSubBuffer, &Table::clCreateImage, &Table::clCreateImage2D,
      &Table::clCreateImage3D, &Table::clCreateImageWithProperties, &Table::clCreateSampler,
      &Table::clCreateSamplerWithProperties, &Table::clSVMAlloc, &Table::clCreateUserEvent,
      &Table::clSetUserEventStatus, &Table::clSetEventCallback, &Table::clSetMemObjectDestructorCallback,
      &Table::clSetContextDestructorCallback, &Table::clFlush, &Table::clFinish, &Table::clEnqueueReadBuffer,
      &Table::clEnqueueWriteBuffer, &Table::clEnqueueCopyBuffer, &Table::clEnqueueFillBuffer,
      &Table::clEnqueueReadBufferRect, &Table::clEnqueueWriteBufferRect, &Table::clEnqueueCopyBufferRect,
      &Table::clEnqueueReadImage, &Table::clEnqueueWriteImage, &Table::clEnqueueCopyImage, &Table::clEnqueueFillImage,
      &Table::clEnqueueCopyImageToBuffer, &Table::clEnqueueCopyBufferToImage, &Table::clEnqueueMapBuffer,
      &Table::clEnqueueMapImage, &Table::clEnqueueUnmapMemObject, &Table::clEnqueueMigrateMemObjects,
      &Table::clEnqueueNDRangeKernel, &Table::clEnqueueTask, &Table::clEnqueueNativeKernel, &Table::clEnqueueMarker,
      &Table::clEnqueueMarkerWithWaitList, &Table::clEnqueueBarrier, &Table::clEnqueueBarrierWithWaitList,
      &Table::clEnqueueWaitForEvents, &Table::clEnqueueSVMFree, &Table::clEnqueueSVMMemcpy, &Table::clEnqueueSVMMemFill,
      &Table::clEnqueueSVMMap, &Table::clEnqueueSVMUnmap, &Table::clEnqueueSVMMigrateMem>();
  table->clWaitForEvents = wait_for_events;
  table->clGetEventInfo = get_event_info;
}

} // namespace

void guard_forked_children(cl_device_id device) {
  if (table)
    return;
  table = reinterpret_cast<Table *>(device->dispatch);
  original = *table;
  pthread_atfork(nullptr, nullptr, start_child);
}

} // namespace rvx::umd
