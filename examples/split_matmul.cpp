// One product on all accelerators of a platform, a band of rows for each. They may be served ones:
//   rvx serve --port 11000 &  rvx serve --port 11003 &
//   rvx run --remote 127.0.0.1:11000 --remote 127.0.0.1:11003 -- split_matmul
#include "example.h"

static const char *const source = R"(
kernel void multiply_band(global const float *a, global const float *b, global float *c, int n) {
  int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; ++k)
    sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
})";

static bool split_matmul() {
  constexpr size_t n = 96, row_bytes = n * sizeof(float);
  // Small integers, so that the product is exact in any order.
  std::vector<float> a(n * n), b(n * n), c(n * n), expected(n * n);
  for (size_t i = 0; i < n * n; ++i) {
    a[i] = static_cast<float>(i % 11) - 5;
    b[i] = static_cast<float>(i % 13) - 6;
  }
  for (size_t row = 0; row < n; ++row)
    for (size_t k = 0; k < n; ++k)
      for (size_t column = 0; column < n; ++column)
        expected[row * n + column] += a[row * n + k] * b[k * n + column];

  std::vector<cl::Device> devices;
  const cl::Device chosen = example::accelerator();
  cl::Platform(chosen.getInfo<CL_DEVICE_PLATFORM>()).getDevices(chosen.getInfo<CL_DEVICE_TYPE>(), &devices);
  const cl::Context context(devices);
  cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer, cl_int> multiply(cl::Program(context, source, true),
                                                                         "multiply_band");
  const cl::Buffer whole_b(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, n * row_bytes, b.data());

  // Every band is enqueued before any is waited for, so the devices work at the same time.
  std::vector<cl::Event> bands(devices.size());
  for (size_t i = 0; i < devices.size(); ++i) {
    const size_t first = i * n / devices.size(), rows = (i + 1) * n / devices.size() - first;
    std::cout << "rows " << first << " to " << first + rows - 1 << " on device " << i << ", "
              << devices[i].getInfo<CL_DEVICE_NAME>() << "\n";
    cl::CommandQueue queue(context, devices[i]);
    const cl::Buffer band_a(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, rows * row_bytes, &a[first * n]);
    const cl::Buffer band_c(context, CL_MEM_WRITE_ONLY, rows * row_bytes);
    const std::vector<cl::Event> product{multiply({queue, cl::NDRange(n, rows)}, band_a, whole_b, band_c, n)};
    queue.enqueueReadBuffer(band_c, CL_FALSE, 0, rows * row_bytes, &c[first * n], &product, &bands[i]);
  }
  cl::Event::waitForEvents(bands);
  return c == expected;
}

int main() { return example::run("split_matmul", split_matmul); }
