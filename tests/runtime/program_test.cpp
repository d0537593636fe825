#include "fixture.h"

#include <gmock/gmock.h>

namespace {

using testing::HasSubstr;

struct Programs : OnDevice {
  std::string log_of(const cl::Program &program) const { return program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device); }

  cl::Program from_binary(const std::vector<unsigned char> &binary, cl_int *error = nullptr) const {
    return {context, {device}, cl::Program::Binaries{binary}, nullptr, error};
  }

  cl::Program compiled(const std::string &source) const {
    cl::Program program(context, source);
    EXPECT_OK(program.compile()) << log_of(program);
    return program;
  }

  cl_int result_of(const cl::Program &program) const {
    const cl::Buffer out = buffer({0});
    launch(queue, {}, cl::Kernel(program, "k"), 1, out);
    return read(out)[0];
  }
};

TEST_F(Programs, SyntaxErrorAndUndefinedFunctionFailWithALog) {
  cl::Program broken(context, "kernel void k(global int *p) {\n\n  p[0] = ;\n}");
  EXPECT_EQ(broken.build(), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(log_of(broken), HasSubstr(":3:"));
  cl::Program undefined(context, "int nowhere(int); kernel void k(global int *p) { p[0] = nowhere(1); } DEFINITION");
  EXPECT_EQ(undefined.build("-DDEFINITION="), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(log_of(undefined), HasSubstr("nowhere"));
  EXPECT_EQ(undefined.build("-no-such-option"), CL_INVALID_BUILD_OPTIONS);
  EXPECT_OK(undefined.build("-D \"DEFINITION=int nowhere(int n) { return n; }\""));
}

TEST_F(Programs, BinaryRunsAndADamagedOneIsRefused) {
  cl::Program program(context, "kernel void k(global int *p) { *p = N; }");
  ASSERT_OK(program.build("-D N=17"));
  std::vector<unsigned char> binary = program.getInfo<CL_PROGRAM_BINARIES>().front();
  cl::Program loaded = from_binary(binary);
  ASSERT_OK(loaded.build());
  EXPECT_EQ(result_of(loaded), 17);
  for (const size_t size : {binary.size() - 1, size_t{3}}) {
    binary.resize(size);
    cl_int error = 0;
    from_binary(binary, &error);
    EXPECT_EQ(error, CL_INVALID_BINARY);
  }
}

TEST_F(Programs, ObjectsLinkAlsoFromABinaryAndThroughALibrary) {
  const cl::Program caller = compiled("int answer(void); kernel void k(global int *p) { *p = answer(); }");
  const cl::Program callee = from_binary(compiled("int answer(void) { return 42; }").getInfo<CL_PROGRAM_BINARIES>()[0]);
  const cl::Program library = cl::linkProgram({callee}, "-create-library");
  EXPECT_EQ(library.getBuildInfo<CL_PROGRAM_BINARY_TYPE>(device), cl_uint{CL_PROGRAM_BINARY_TYPE_LIBRARY});
  EXPECT_EQ(result_of(cl::linkProgram(caller, library)), 42);

  cl_int error = 0;
  const cl::Program unresolved(clLinkProgram(context(), 0, nullptr, "", 1, &caller(), nullptr, nullptr, &error));
  EXPECT_EQ(error, CL_LINK_PROGRAM_FAILURE);
  EXPECT_THAT(log_of(unresolved), HasSubstr("answer"));
}

TEST_F(Programs, VariablesLastBetweenKernelsAndLocalSizes) {
  cl::Program program(context, "global int count = 5; global int *global where = &count;\n"
                               "kernel void bump(int n) { atomic_add(where, n); }\n"
                               "kernel void k(global int *p) { *p = count; }");
  ASSERT_OK(program.build("-cl-std=CL3.0")) << log_of(program);
  launch(queue, {}, cl::Kernel(program, "bump"), 3, 1);
  launch(queue, {}, cl::Kernel(program, "bump"), 64, 2);
  EXPECT_EQ(result_of(program), 5 + 3 + 128);
}

TEST_F(Programs, BuiltInKernelsNeedNoBuild) {
  cl_int error = 0;
  const cl::Program program(context, {device}, "pocl.add.i32;pocl.mul.i32", &error);
  ASSERT_OK(error);
  const cl::Buffer out = buffer(Ints(3));
  launch(queue, {}, cl::Kernel(program, "pocl.mul.i32"), 3, buffer({1, 2, 3}), buffer({4, 5, 6}), out);
  EXPECT_EQ(read(out), (Ints{4, 10, 18}));
  EXPECT_EQ(cl::Kernel(program, "pocl_add_i32").getInfo<CL_KERNEL_FUNCTION_NAME>(), "pocl_add_i32");
  const cl::Program unknown(context, {device}, "no.such.kernel", &error);
  EXPECT_EQ(error, CL_INVALID_VALUE);
}

TEST_F(Programs, BadLaunchesGetTheSpecifiedError) {
  cl::Kernel code = kernel("kernel void k(global int *p, local int *scratch, int n) { *scratch = n; *p = *scratch; }");
  const auto enqueue = [&](const cl::NDRange &global, const cl::NDRange &local,
                           const cl::NDRange &offset = cl::NullRange) {
    return queue.enqueueNDRangeKernel(code, offset, global, local);
  };
  const cl::Buffer out = buffer({0});
  EXPECT_EQ(enqueue(1, 1), CL_INVALID_KERNEL_ARGS);
  code.setArg(0, out);
  code.setArg(1, cl::Local(4));
  EXPECT_EQ(code.setArg(2, 3, "abc"), CL_INVALID_ARG_SIZE);
  code.setArg(2, 1);
  const size_t most = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>();
  EXPECT_EQ(enqueue({most, 2}, {most, 2}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(enqueue(10, 3), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(enqueue(10, 0), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(enqueue(10, 1, SIZE_MAX - 5), CL_INVALID_GLOBAL_OFFSET);
  const size_t one = 1;
  EXPECT_EQ(clEnqueueNDRangeKernel(queue(), code(), 1, nullptr, &one, &one, 1, nullptr, nullptr),
            CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(clEnqueueNDRangeKernel(queue(), nullptr, 1, nullptr, &one, &one, 0, nullptr, nullptr), CL_INVALID_KERNEL);
  EXPECT_OK(enqueue(0, 1));
  for (const size_t bytes : {size_t(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>() + 1), SIZE_MAX}) {
    code.setArg(1, cl::Local(bytes));
    EXPECT_EQ(enqueue(1, 1), CL_OUT_OF_RESOURCES);
    EXPECT_THAT(take_reports().at(0), HasSubstr("local memory"));
  }
  EXPECT_EQ(read(out), Ints{0});
}

TEST_F(Programs, UnsupportedCallsAreErrors) {
  cl_int error = 0;
  const cl_queue_properties on_device[] = {CL_QUEUE_PROPERTIES,
                                           CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  EXPECT_EQ(clCreateCommandQueueWithProperties(context(), device(), on_device, &error), nullptr);
  EXPECT_EQ(error, CL_INVALID_QUEUE_PROPERTIES);
  EXPECT_EQ(clCreatePipe(context(), 0, 4, 4, nullptr, &error), nullptr);
  EXPECT_EQ(error, CL_INVALID_OPERATION);
  EXPECT_EQ(clCreateContextFromType(nullptr, CL_DEVICE_TYPE_GPU, nullptr, nullptr, &error), nullptr);
  EXPECT_EQ(error, CL_DEVICE_NOT_FOUND);
  const Ints not_spirv(16, 0x07230203);
  EXPECT_EQ(clCreateProgramWithIL(context(), not_spirv.data(), 64, &error), nullptr);
  EXPECT_EQ(error, CL_INVALID_VALUE);
}

TEST_F(Programs, WaitForEventsOfOpenCl11IsABarrier) {
  const cl::Buffer value = buffer({0});
  cl::UserEvent gate(context);
  ASSERT_OK(clEnqueueWaitForEvents(queue(), 1, &gate()));
  const cl::Event held = launch(queue, {}, adder(), 1, value, 1);
  EXPECT_GT(held.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(), CL_RUNNING);
  ASSERT_OK(gate.setStatus(CL_COMPLETE));
  EXPECT_EQ(read(value), Ints{1});
}

} // namespace
