// Times rounds of eight launches on 1,024 items from C, where the host's own cost per launch is small.
// Usage: fusion_times chain|stencil|waiting. Only `chain` has anything to fuse. It prints the median of a round.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { items = 1024, launches = 8, max_rounds = 4001 };
static const double warm_up_us = 1e6, measuring_us = 0.5e6;

static const char *source = "kernel void step(global uint *to, global const uint *from) {\n"
                            "  int i = get_global_id(0);\n"
                            "  to[i] = (i >= SHIFT ? from[i - SHIFT] : 0) + 1;\n"
                            "}\n";

static void check(cl_int status) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "OpenCL error %d\n", status);
    exit(1);
  }
}

static double now_us(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double run_round(cl_command_queue queue, const cl_kernel *kernels, int waits) {
  const size_t global = items, local = 256;
  const double start = now_us();
  for (int k = 0; k < launches; ++k) {
    check(clEnqueueNDRangeKernel(queue, kernels[k], 1, NULL, &global, &local, 0, NULL, NULL));
    if (waits || k == launches - 1)
      check(clFinish(queue));
  }
  return now_us() - start;
}

int main(int count, char **words) {
  if (count != 2)
    return 2;
  const int shift = strcmp(words[1], "stencil") == 0;
  const int waits = strcmp(words[1], "waiting") == 0;
  cl_platform_id platform;
  cl_device_id device;
  cl_int status;
  check(clGetPlatformIDs(1, &platform, NULL));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(clBuildProgram(program, 0, NULL, shift ? "-DSHIFT=1" : "-DSHIFT=0", NULL, NULL));

  static cl_uint values[items];
  cl_mem buffers[launches + 1];
  cl_kernel kernels[launches];
  for (int k = 0; k <= launches; ++k)
    buffers[k] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &status);
  for (int k = 0; k < launches; ++k) {
    kernels[k] = clCreateKernel(program, "step", &status);
    check(clSetKernelArg(kernels[k], 0, sizeof(cl_mem), &buffers[k + 1]));
    check(clSetKernelArg(kernels[k], 1, sizeof(cl_mem), &buffers[k]));
  }

  run_round(queue, kernels, waits);
  for (double spent = 0; spent < warm_up_us;)
    spent += run_round(queue, kernels, waits);
  static double times[max_rounds];
  int rounds = 0;
  for (double spent = 0; rounds < max_rounds && spent < measuring_us; spent += times[rounds++])
    times[rounds] = run_round(queue, kernels, waits);
  qsort(times, rounds, sizeof *times, compare);
  printf("round_us %.2f\n", times[rounds / 2]);

  check(clEnqueueReadBuffer(queue, buffers[launches], CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  for (cl_uint i = 0; i < items; ++i)
    if (values[i] != (shift && i < launches ? i + 1 : launches))
      return 1;
  return 0;
}
