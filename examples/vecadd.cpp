// Step 2: a kernel is compiled, loaded and launched, and buffers go both ways.
#include "example.h"

static const char *const source = R"(
kernel void vecadd(global const float *a, global const float *b, global float *sum) {
  size_t i = get_global_id(0);
  sum[i] = a[i] + b[i];
})";

static bool vecadd() {
  constexpr size_t n = 1 << 16;
  std::vector<float> a(n), b(n), expected(n);
  for (size_t i = 0; i < n; ++i) {
    a[i] = 0.5F * i;
    b[i] = 1000.0F - i;
    expected[i] = a[i] + b[i];
  }

  const example::Session session;
  const cl::Buffer sum(session.context, CL_MEM_WRITE_ONLY, n * sizeof(float));
  session.launch(session.build(source, "vecadd"), n, cl::NullRange, session.upload(a), session.upload(b), sum);
  std::cout << "added " << n << " pairs on " << session.device.getInfo<CL_DEVICE_NAME>() << "\n";
  return session.download<float>(sum) == expected;
}

int main() { return example::run("vecadd", vecadd); }
