// Step 5: a real workload in two dimensions, to look at with `rvx prof`.
#include "example.h"

static const char *const source = R"(
kernel void matmul(global const float *a, global const float *b, global float *c, int n) {
  int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; ++k)
    sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
})";

static bool matmul() {
  constexpr cl_int n = 128;
  // Small integers, so that the product is exact in any order.
  std::vector<float> a(n * n), b(n * n), expected(n * n);
  for (int i = 0; i < n * n; ++i) {
    a[i] = i % 7 - 3;
    b[i] = i % 5 - 2;
  }
  for (int i = 0; i < n * n; ++i)
    for (int k = 0; k < n; ++k)
      expected[i] += a[i - i % n + k] * b[k * n + i % n];

  const example::Session session;
  const cl::Buffer c(session.context, CL_MEM_WRITE_ONLY, n * n * sizeof(float));
  session.launch(session.build(source, "matmul"), {n, n}, cl::NullRange, session.upload(a), session.upload(b), c, n);
  std::cout << "multiplied two " << n << " x " << n << " matrices\n";
  return session.download<float>(c) == expected;
}

int main() { return example::run("matmul", matmul); }
