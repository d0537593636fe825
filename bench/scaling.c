// scaling work-items|buffers|commands|map N: the time and memory that N of them take, one "name value" line each.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { GROUP = 64 };

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static long peak_kib;
static double ms_spent_measuring;

static void require(int holds, const char *what) {
  if (holds)
    return;
  fprintf(stderr, "failed: %s\n", what);
  exit(1);
}
#define CHECK(call) require((call) == CL_SUCCESS, #call)

static double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e3 + time.tv_nsec * 1e-6 - ms_spent_measuring;
}

static long resident_kib(long process) {
  char path[64];
  long pages = 0;
  snprintf(path, sizeof path, "/proc/%ld/statm", process);
  FILE *file = fopen(path, "r");
  require(file && fscanf(file, "%*d %ld", &pages) == 1, path);
  fclose(file);
  long kib = pages * sysconf(_SC_PAGESIZE) / 1024;

  glob_t lists = {0};
  snprintf(path, sizeof path, "/proc/%ld/task/*/children", process);
  glob(path, 0, NULL, &lists);
  for (size_t i = 0; i < lists.gl_pathc; ++i)
    if ((file = fopen(lists.gl_pathv[i], "r"))) {
      for (long child; fscanf(file, "%ld", &child) == 1;)
        kib += resident_kib(child);
      fclose(file);
    }
  globfree(&lists);
  return kib;
}

static void note_peak(void) {
  const double start = now_ms();
  peak_kib = resident_kib(getpid());
  ms_spent_measuring += now_ms() - start;
}

static cl_mem create_zeros(size_t count) {
  const cl_int zero = 0;
  cl_mem buffer = clCreateBuffer(context, 0, count * sizeof zero, NULL, NULL);
  CHECK(clEnqueueFillBuffer(queue, buffer, &zero, sizeof zero, 0, count * sizeof zero, 0, NULL, NULL));
  return buffer;
}

static void increment(cl_mem buffer, size_t count, cl_event after) {
  const size_t group = GROUP;
  CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, &group, after != NULL, after ? &after : NULL, NULL));
}

static void expect_and_release(cl_mem buffer, size_t count, int value) {
  const int *words =
      clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, count * sizeof value, 0, NULL, NULL, NULL);
  require(words != NULL, "mapping the result");
  for (size_t i = 0; i < count; ++i)
    require(words[i] == value, "the result");
  CHECK(clEnqueueUnmapMemObject(queue, buffer, (void *)words, 0, NULL, NULL));
  CHECK(clReleaseMemObject(buffer));
}

static void run_work_items(size_t count) {
  cl_mem buffer = create_zeros(count);
  increment(buffer, count, NULL);
  CHECK(clFinish(queue));
  note_peak();
  expect_and_release(buffer, count, 1);
}

static void run_buffers(size_t count) {
  cl_mem *buffers = calloc(count, sizeof *buffers);
  for (size_t i = 0; i < count; ++i)
    increment(buffers[i] = create_zeros(GROUP), GROUP, NULL);
  CHECK(clFinish(queue));
  note_peak();
  for (size_t i = 0; i < count; ++i)
    expect_and_release(buffers[i], GROUP, 1);
  free(buffers);
}

static void run_commands(size_t count) {
  cl_mem buffer = create_zeros(GROUP);
  cl_event gate = clCreateUserEvent(context, NULL);
  for (size_t i = 0; i < count; ++i)
    increment(buffer, GROUP, i == 0 ? gate : NULL);
  note_peak();
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  expect_and_release(buffer, GROUP, (int)count);
}

static void time_mapping(size_t bytes) {
  const size_t count = bytes / sizeof(int);
  cl_mem buffer = create_zeros(count);
  char *copy = memset(malloc(bytes), 1, bytes);
  CHECK(clFinish(queue));
  double start = now_ms();
  int *words = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, NULL);
  double spent = now_ms() - start;
  require(words != NULL, "mapping");
  memcpy(words, copy, bytes);
  start = now_ms();
  memcpy(words, copy, bytes);
  printf("memcpy_ms %f\n", now_ms() - start);
  start = now_ms();
  CHECK(clEnqueueUnmapMemObject(queue, buffer, words, 0, NULL, NULL));
  CHECK(clFinish(queue));
  printf("ms %f\n", spent + now_ms() - start);
  increment(buffer, GROUP, NULL);
  expect_and_release(buffer, GROUP, 0x01010102);
  free(copy);
}

int main(int argc, char **argv) {
  require(argc == 3, "usage: scaling work-items|buffers|commands|map N");
  const size_t count = strtoul(argv[2], NULL, 10);
  const char *source = "kernel void increment(global int *words) { ++words[get_global_id(0)]; }";
  cl_platform_id platform;
  cl_device_id device;
  CHECK(clGetPlatformIDs(1, &platform, NULL));
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL));
  kernel = clCreateKernel(program, "increment", NULL);
  run_work_items(GROUP); // compiles the kernel
  if (strcmp(argv[1], "map") == 0) {
    time_mapping(count);
    return 0;
  }

  const long before = resident_kib(getpid());
  const double start = now_ms();
  (strcmp(argv[1], "buffers") == 0    ? run_buffers
   : strcmp(argv[1], "commands") == 0 ? run_commands
                                      : run_work_items)(count);
  CHECK(clFinish(queue));
  printf("ms %f\nkib %ld\n", now_ms() - start, peak_kib - before);
  return 0;
}
