#include "fixture.h"
#include "rvx/cl_ext.h"

#include <gmock/gmock.h>

namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

struct Faults : OnDevice {
  /// The one report of a failed launch, after which the queue must still work.
  std::string report_of(const cl::Event &event) {
    EXPECT_LT(final_status(event), 0);
    const std::vector<std::string> reports = take_reports();
    EXPECT_EQ(reports.size(), 1U);
    const cl::Buffer values = buffer(counting(8));
    launch(queue, {}, adder(), 8, values, 1);
    EXPECT_EQ(read(values), counting(8, 1));
    return reports.empty() ? "" : reports.front();
  }

  cl::Kernel poke() const {
    return kernel("kernel void poke(global const int *in, global int *out, long at) {\n"
                  "  if (get_global_id(0) == 5)\n"
                  "    out[at] = in[0];\n"
                  "}");
  }
};

TEST_F(Faults, WriteOutsideABufferNamesLineGroupCoreAndBuffer) {
  cl::Kernel code = poke();
  const cl::Buffer in = buffer({1}), out = buffer(Ints(256));
  code.setArg(0, in);
  code.setArg(1, out);
  code.setArg(2, cl_long{256 + 1024});
  cl::Event event;
  ASSERT_OK(queue.enqueueNDRangeKernel(code, cl::NullRange, 8, 2, nullptr, &event));
  EXPECT_THAT(report_of(event),
              AllOf(HasSubstr("kernel `poke`"), HasSubstr(":3,"), HasSubstr("work-group (2, 0, 0)"),
                    ContainsRegex("cluster [0-9]+, core [0-9]+: invalid write at address 0x[0-9a-f]+"),
                    HasSubstr("4096 bytes past the end of argument 1, `out`, 1024 bytes")));
}

TEST_F(Faults, AccessBeforeABuffer) {
  const cl::Buffer in = buffer({1}), out = buffer(Ints(256));
  EXPECT_THAT(report_of(launch(queue, {}, poke(), 8, in, out, cl_long{-2})),
              HasSubstr("8 bytes before the start of argument 1, `out`"));
}

TEST_F(Faults, HostPointerIsSuspected) {
  EXPECT_THAT(report_of(launch(queue, {}, poke(), 8, buffer({1}), buffer({1}), cl_long{-1} << 36)),
              HasSubstr("a pointer of the host's"));
}

TEST_F(Faults, NullPointer) {
  EXPECT_THAT(report_of(launch(queue, {}, poke(), 8, cl::Buffer(), buffer({0}), cl_long{0})),
              AllOf(HasSubstr("invalid read"), HasSubstr("null pointer")));
}

TEST_F(Faults, WriteToConstantMemory) {
  const cl::Kernel code = kernel("constant int table[4] = {1, 2, 3, 4};\n"
                                 "kernel void k(global int *p) { ((global int *)((ulong)table + p[0]))[p[1]] = 9; }");
  EXPECT_THAT(report_of(launch(queue, {}, code, 1, buffer({0, 1}))), AllOf(HasSubstr("read-only"), HasSubstr(":2,")));
}

TEST_F(Faults, MisalignedAtomic) {
  const cl::Kernel code = kernel("kernel void k(global char *p, int at) { atomic_inc((global int *)(p + at)); }");
  EXPECT_THAT(report_of(launch(queue, {}, code, 1, buffer(Ints(16)), 15)),
              AllOf(HasSubstr("misaligned"), HasSubstr("15 bytes into argument 0, `p`")));
}

TEST_F(Faults, IllegalInstruction) {
  const cl::Kernel code = kernel("kernel void k(int n) {\n  __asm__ volatile(\".word 0xffffffff\");\n}");
  EXPECT_THAT(report_of(launch(queue, {}, code, 1, 0)), AllOf(HasSubstr("illegal instruction"), HasSubstr(":2,")));
}

TEST_F(Faults, StackOverflow) {
  const cl::Kernel code = kernel("int descend(global int *p, int n) {\n"
                                 "  volatile int pad[2048];\n"
                                 "  pad[n & 2047] = n;\n"
                                 "  return n == *p ? 0 : descend(p, n + 1) + pad[n & 2047];\n"
                                 "}\n"
                                 "kernel void k(global int *p) { p[1] = descend(p, 0); }");
  EXPECT_THAT(report_of(launch(queue, {}, code, 1, buffer({-1, 0}))), HasSubstr("stack overflow"));
}

TEST_F(Faults, AnotherContextsMemoryIsOutOfReach) {
  const cl::Context other(device);
  auto *secret = static_cast<cl_int *>(clSVMAlloc(other(), CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0));
  *secret = 42;
  const cl::Kernel code = kernel("kernel void k(ulong address) { *(global int *)address = 0; }");
  EXPECT_THAT(report_of(launch(queue, {}, code, 1, reinterpret_cast<cl_ulong>(secret))), HasSubstr("invalid write"));
  EXPECT_EQ(*secret, 42);
  clSVMFree(other(), secret);
}

TEST_F(Faults, LabelNamesTheLaunch) {
  const cl::Kernel code = poke();
  ASSERT_OK(clSetKernelExecInfo(code(), CL_KERNEL_EXEC_INFO_LABEL_RVX, 9, "my label"));
  EXPECT_THAT(report_of(launch(queue, {}, code, 8, cl::Buffer(), cl::Buffer(), cl_long{0})), HasSubstr("`my label`"));
}

} // namespace
