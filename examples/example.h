// What the examples share: a device to run on, and errors that end the program with their cause.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

#include <iostream>

namespace example {

/// The first accelerator of any platform, or else the first GPU: RVX_DEVICE_TYPE may have made ours one.
inline cl::Device accelerator() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const cl_device_type type : {CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_GPU})
    for (const cl::Platform &platform : platforms)
      if (cl_device_id device = nullptr; clGetDeviceIDs(platform(), type, 1, &device, nullptr) == CL_SUCCESS)
        return cl::Device(device);
  throw std::runtime_error("no accelerator found: start this program with `rvx run --`");
}

struct Session {
  cl::Device device = accelerator();
  cl::Context context{device};
  cl::CommandQueue queue{context, device};

  cl::Kernel build(const std::string &source, const char *kernel) const {
    const cl::Program program(context, source, true);
    return {program, kernel};
  }

  template <typename T>
  cl::Buffer upload(std::vector<T> values) const {
    return {context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), values.data()};
  }

  template <typename T>
  std::vector<T> download(const cl::Buffer &buffer) const {
    std::vector<T> values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(T));
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, values.size() * sizeof(T), values.data());
    return values;
  }

  template <typename... Arguments>
  void launch(cl::Kernel kernel, const cl::NDRange &global, const cl::NDRange &local,
              const Arguments &...arguments) const {
    cl_uint index = 0;
    (kernel.setArg(index++, arguments), ...);
    cl::Event done;
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, global, local, nullptr, &done);
    done.wait();
  }
};

/// Runs an example, which returns whether its result is right, and gives the exit status.
inline int run(const char *name, bool (*body)()) {
  try {
    const bool right = body();
    std::cout << name << ": " << (right ? "ok" : "WRONG RESULT") << "\n";
    return right ? 0 : 1;
  } catch (const cl::BuildError &error) {
    for (const auto &[device, log] : error.getBuildLog())
      std::cerr << log << "\n";
  } catch (const cl::Error &error) {
    std::cerr << name << ": " << error.what() << " failed with " << error.err() << "\n";
  } catch (const std::exception &error) {
    std::cerr << name << ": " << error.what() << "\n";
  }
  return 1;
}

} // namespace example
