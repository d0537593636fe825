// Launches the image in a file. Its closure is a Closure, and does `out[global id] = factor * global id`.
#include <rvx/offload/runtime.h>

#include <cstdio>
#include <vector>

struct Closure {
  int *out;
  int factor;
};

int main(int, char **argv) try {
  using namespace rvx::offload;
  std::vector<char> image(1 << 20);
  std::FILE *file = std::fopen(argv[1], "rb");
  if (!file || std::fread(image.data(), 1, image.size(), file) == 0)
    return 2;
  const Closure closure{static_cast<int *>(allocate(4 * sizeof(int))), 3};
  Grid grid;
  grid.items[0] = 4;
  enqueue(load_kernel(image.data()), &closure, grid, "sample");
  fence();
  std::printf("%d %d %d %d\n", closure.out[0], closure.out[1], closure.out[2], closure.out[3]);
} catch (const rvx::offload::Error &error) {
  std::fputs(error.what(), stderr);
  return 1;
}
