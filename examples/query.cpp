// Step 1: the device boots and answers. No kernel runs.
#include "example.h"

static bool query() {
  const cl::Device device = example::accelerator();
  std::cout << "name:          " << device.getInfo<CL_DEVICE_NAME>() << "\n"
            << "version:       " << device.getInfo<CL_DEVICE_VERSION>() << "\n"
            << "cores:         " << device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>() << "\n"
            << "global memory: " << (device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>() >> 20) << " MiB\n"
            << "local memory:  " << (device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>() >> 10) << " KiB\n";
  return device.getInfo<CL_DEVICE_AVAILABLE>() && device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>() > 0;
}

int main() { return example::run("query", query); }
