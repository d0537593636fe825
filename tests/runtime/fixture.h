// An OpenCL context on the rvx device, reached through the ICD loader as an application's is.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/opencl.hpp>

#include <gtest/gtest.h>
#include <mutex>
#include <numeric>

#define ASSERT_OK(call) ASSERT_EQ((call), CL_SUCCESS)
#define EXPECT_OK(call) EXPECT_EQ((call), CL_SUCCESS)

using Ints = std::vector<cl_int>;
using Events = std::vector<cl::Event>;

inline Ints counting(size_t size, cl_int first = 0) {
  Ints values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

inline cl_int final_status(const cl::Event &event) {
  event.wait();
  return event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
}

class OnDevice : public testing::Test {
protected:
  static std::vector<cl::Device> all_devices() {
    std::vector<cl::Device> devices;
    cl::Platform::getDefault().getDevices(CL_DEVICE_TYPE_ACCELERATOR, &devices);
    return devices;
  }

  void SetUp() override {
    ASSERT_FALSE(all_devices().empty());
    device = all_devices().front();
    context = cl::Context(all_devices(), nullptr, on_report, this);
    queue = cl::CommandQueue(context, device);
  }

  cl::Kernel kernel(const std::string &source, const char *options = "") const {
    cl::Program program(context, source);
    EXPECT_OK(program.build(options)) << program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device);
    std::vector<cl::Kernel> kernels;
    program.createKernels(&kernels);
    return kernels.empty() ? cl::Kernel() : kernels.front();
  }

  cl::Kernel adder() const { return kernel("kernel void add(global int *p, int n) { p[get_global_id(0)] += n; }"); }

  cl::Buffer buffer(Ints values, cl_mem_flags flags = 0) const {
    return {context, flags | CL_MEM_COPY_HOST_PTR, values.size() * sizeof(cl_int), values.data()};
  }

  Ints read(const cl::Buffer &from, const cl::CommandQueue *through = nullptr) const {
    Ints values(from.getInfo<CL_MEM_SIZE>() / sizeof(cl_int));
    EXPECT_OK((through ? *through : queue).enqueueReadBuffer(from, CL_TRUE, 0, values.size() * 4, values.data()));
    return values;
  }

  template <typename... Arguments>
  static cl::Event launch(const cl::CommandQueue &on, const Events &after, cl::Kernel code, const cl::NDRange &items,
                          const Arguments &...arguments) {
    cl_uint index = 0;
    for (const cl_int status : {code.setArg(index++, arguments)...})
      EXPECT_OK(status);
    cl::Event event;
    EXPECT_OK(on.enqueueNDRangeKernel(code, cl::NullRange, items, cl::NullRange, &after, &event));
    return event;
  }

  std::vector<std::string> take_reports() {
    const std::lock_guard lock(mutex_);
    return std::exchange(reports_, {});
  }

  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;

private:
  static void CL_CALLBACK on_report(const char *text, const void *, size_t, void *test) {
    auto &self = *static_cast<OnDevice *>(test);
    const std::lock_guard lock(self.mutex_);
    self.reports_.emplace_back(text);
  }

  std::mutex mutex_;
  std::vector<std::string> reports_;
};
