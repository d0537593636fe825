// Step 4: local memory, barriers and atomics.
#include "example.h"

#include <numeric>

static const char *const source = R"(
kernel void reduction(global const int *values, global int *total, local int *partial) {
  size_t me = get_local_id(0);
  partial[me] = values[get_global_id(0)];
  for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < step)
      partial[me] += partial[me + step];
  }
  if (me == 0)
    atomic_add(total, partial[0]);
})";

static bool reduction() {
  constexpr size_t n = 1 << 15, group = 256;
  std::vector<cl_int> values(n);
  std::iota(values.begin(), values.end(), -100);

  const example::Session session;
  const cl::Buffer total = session.upload<cl_int>({0});
  session.launch(session.build(source, "reduction"), n, group, session.upload(values), total,
                 cl::Local(group * sizeof(cl_int)));
  const cl_int sum = session.download<cl_int>(total)[0];
  std::cout << "the sum of " << n << " values is " << sum << "\n";
  return sum == std::accumulate(values.begin(), values.end(), 0);
}

int main() { return example::run("reduction", reduction); }
