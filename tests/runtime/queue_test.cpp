#include "fixture.h"

#include <future>
#include <random>
#include <thread>

#define EXTENSION(name)                                                                                                \
  reinterpret_cast<name##_fn>(clGetExtensionFunctionAddressForPlatform(cl::Platform::getDefault()(), #name))

namespace {

// The platform has version 0.9.4 of cl_khr_command_buffer. The headers of Debian 13 give this function one more
// argument.
using CopyBufferCommand = cl_int (*)(cl_command_buffer_khr, cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t,
                                     cl_uint, const cl_sync_point_khr *, cl_sync_point_khr *, cl_mutable_command_khr *);

CopyBufferCommand copy_buffer_command() {
  return reinterpret_cast<CopyBufferCommand>(
      clGetExtensionFunctionAddressForPlatform(cl::Platform::getDefault()(), "clCommandCopyBufferKHR"));
}

struct Queues : OnDevice {
  cl::CommandQueue unordered() const { return {context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}; }
  cl::Kernel faulty() const { return kernel("kernel void bad(global int *p) { p[1 << 28] = 1; }"); }
};

TEST_F(Queues, InOrderCommandsSeeEachOthersResults) {
  const cl::Kernel step = kernel("kernel void step(global int *p, int n) { p[0] = (p[0] * 3 + n) % 1000003; }");
  const cl::Buffer value = buffer({1}), copy = buffer({0});
  cl_int expected = 1;
  for (cl_int i = 0; i < 3000; ++i) {
    launch(queue, {}, step, 1, value, i);
    expected = (expected * 3 + i) % 1000003;
    if (i % 500 == 499)
      ASSERT_OK(queue.enqueueCopyBuffer(value, copy, 0, 0, 4));
  }
  EXPECT_EQ(read(copy), Ints{expected});
}

TEST_F(Queues, UserEventHoldsBackOnlyItsDependantsOutOfOrder) {
  const cl::CommandQueue any = unordered();
  const cl::Buffer held = buffer({0}), other = buffer({0});
  cl::UserEvent gate(context);
  const cl::Event late = launch(any, {gate}, adder(), 1, held, 1);
  EXPECT_EQ(final_status(launch(any, {}, adder(), 1, other, 2)), CL_COMPLETE);
  EXPECT_EQ(read(held, &any), Ints{0}); // a blocking read waits for itself alone
  EXPECT_GT(late.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(), CL_RUNNING);
  ASSERT_OK(gate.setStatus(CL_COMPLETE));
  ASSERT_OK(any.finish());
  EXPECT_EQ(read(held), Ints{1});
}

TEST_F(Queues, BarrierWithAWaitListKeepsTheEarlierBarrier) {
  const cl::CommandQueue any = unordered();
  const cl::Buffer value = buffer({0});
  cl::UserEvent gate(context), open(context);
  ASSERT_OK(open.setStatus(CL_COMPLETE));
  launch(any, {gate}, adder(), 1, value, 1);
  ASSERT_OK(any.enqueueBarrierWithWaitList());
  const Events opened{open};
  ASSERT_OK(any.enqueueBarrierWithWaitList(&opened));
  const cl::Event doubled = launch(any, {}, kernel("kernel void twice(global int *p) { *p *= 2; }"), 1, value);
  ASSERT_OK(gate.setStatus(CL_COMPLETE));
  ASSERT_EQ(final_status(doubled), CL_COMPLETE);
  EXPECT_EQ(read(value), Ints{2});
}

TEST_F(Queues, FailureReachesDependantsEnqueuedBeforeAndAfter) {
  const cl::Buffer value = buffer({0});
  const cl::CommandQueue second(context, device);
  const cl::Kernel add = adder();
  launch(queue, {}, add, 1, value, 0).wait();
  const cl::Event failed = launch(queue, {}, faulty(), 1, value);
  const cl::Event direct = launch(queue, {failed}, add, 1, value, 1);
  const cl::Event indirect = launch(second, {direct}, add, 1, value, 1);
  const cl::Event unrelated = launch(queue, {}, add, 1, value, 10);
  EXPECT_LT(final_status(failed), 0);
  EXPECT_EQ(final_status(direct), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(final_status(indirect), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(final_status(unrelated), CL_COMPLETE);
  EXPECT_LT(final_status(launch(queue, {failed}, add, 1, value, 1)), 0);

  const Events after{failed};
  cl_int word = 0;
  EXPECT_EQ(queue.enqueueReadBuffer(value, CL_TRUE, 0, 4, &word, &after), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  cl_int error = 0;
  EXPECT_EQ(queue.enqueueMapBuffer(value, CL_TRUE, CL_MAP_READ, 0, 4, &after, nullptr, &error), nullptr);
  EXPECT_EQ(error, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(read(value), Ints{10});
  EXPECT_EQ(take_reports().size(), 1U);
}

TEST_F(Queues, FailureRunsDownAChainOfAHundredThousand) {
  const cl::Buffer value = buffer({0});
  const cl::Kernel add = adder();
  for (const cl::CommandQueue &on : {queue, unordered()}) {
    cl::UserEvent gate(context);
    cl::Event last = gate;
    for (int i = 0; i < 100000; ++i)
      last = launch(on, {last}, add, 1, value, 1);
    ASSERT_OK(gate.setStatus(-1));
    EXPECT_LT(final_status(last), 0);
    ASSERT_OK(on.finish());
  }
  EXPECT_EQ(read(value), Ints{0});
}

TEST_F(Queues, FailedUserEventCancelsWhatIsQueuedBehindItButNothingLater) {
  const cl::Buffer value = buffer({0});
  cl::UserEvent gate(context);
  launch(queue, {gate}, adder(), 1, value, 1);
  const cl::Event behind = launch(queue, {}, adder(), 1, value, 10);
  ASSERT_OK(gate.setStatus(-1));
  launch(queue, {}, adder(), 1, value, 100);
  EXPECT_LT(final_status(behind), 0);
  EXPECT_EQ(read(value), Ints{100});
}

TEST_F(Queues, CallbacksGetEachStatusOrTheFailure) {
  const cl::Buffer value = buffer({0});
  const auto fulfil = [](cl_event, cl_int status, void *promise) {
    static_cast<std::promise<cl_int> *>(promise)->set_value(status);
  };
  cl::UserEvent gate(context);
  cl::Event good = launch(queue, {gate}, adder(), 1, value, 1), bad = launch(queue, {}, faulty(), 1, value);
  std::promise<cl_int> submitted, running, complete, failed;
  ASSERT_OK(good.setCallback(CL_SUBMITTED, fulfil, &submitted));
  ASSERT_OK(good.setCallback(CL_RUNNING, fulfil, &running));
  ASSERT_OK(good.setCallback(CL_COMPLETE, fulfil, &complete));
  ASSERT_OK(bad.setCallback(CL_COMPLETE, fulfil, &failed));
  ASSERT_OK(gate.setStatus(CL_COMPLETE));
  // No call into OpenCL: the queue's own threads must get there.
  EXPECT_EQ(submitted.get_future().get(), CL_SUBMITTED);
  EXPECT_EQ(running.get_future().get(), CL_RUNNING);
  EXPECT_EQ(complete.get_future().get(), CL_COMPLETE);
  EXPECT_LT(failed.get_future().get(), 0);
  ASSERT_OK(queue.finish());
}

TEST_F(Queues, ProfilingTimesAreOrderedWithinAndBetweenCommands) {
  const cl::CommandQueue timed(context, device, CL_QUEUE_PROFILING_ENABLE);
  const cl::Buffer values = buffer(counting(4096));
  const cl::Kernel add = adder();
  Events events;
  for (int i = 0; i < 20; ++i) {
    events.push_back(launch(timed, {}, add, 4096, values, 1));
    if (i % 5 == 4)
      ASSERT_OK(timed.enqueueFillBuffer(values, i, 0, 4096, nullptr, &events.emplace_back()));
  }
  ASSERT_OK(timed.finish());
  cl_ulong previous_end = 0;
  for (const cl::Event &event : events) {
    const cl_ulong start = event.getProfilingInfo<CL_PROFILING_COMMAND_START>();
    EXPECT_LE(event.getProfilingInfo<CL_PROFILING_COMMAND_QUEUED>(),
              event.getProfilingInfo<CL_PROFILING_COMMAND_SUBMIT>());
    EXPECT_LE(event.getProfilingInfo<CL_PROFILING_COMMAND_SUBMIT>(), start);
    EXPECT_LE(previous_end, start);
    previous_end = event.getProfilingInfo<CL_PROFILING_COMMAND_END>();
    EXPECT_LT(start, previous_end);
  }
}

TEST_F(Queues, WorkGoesOnAfterItsQueueAndKernelAreReleased) {
  const cl::Buffer value = buffer({0});
  cl::UserEvent gate(context);
  const cl::Event done = launch(cl::CommandQueue(context, device), {gate}, adder(), 1, value, 5);
  ASSERT_OK(gate.setStatus(CL_COMPLETE));
  ASSERT_EQ(final_status(done), CL_COMPLETE);
  EXPECT_EQ(read(value), Ints{5});
}

// Each cell's updates do not commute and are tied only by wait lists, across queues of both kinds.
TEST_F(Queues, RandomGraphsFromSeveralThreadsKeepTheirOrder) {
  const std::vector<cl::CommandQueue> queues{queue, cl::CommandQueue(context, device), unordered()};
  const cl::Program program =
      kernel("kernel void mix(global uint *to, global const uint *from) { *to = *to * 31 + *from + 1; }")
          .getInfo<CL_KERNEL_PROGRAM>();
  const auto work = [&](unsigned seed) {
    constexpr size_t cells = 6;
    std::mt19937 random(seed);
    const cl::Kernel mix(program, "mix");
    std::vector<cl::Buffer> buffers;
    std::vector<cl_uint> expected(cells);
    Events latest(cells);
    for (size_t i = 0; i < cells; ++i)
      buffers.push_back(buffer({0}));
    for (int step = 0; step < 1500; ++step) {
      const size_t to = random() % cells, from = (to + 1 + random() % (cells - 1)) % cells;
      const cl::CommandQueue &on = queues[random() % queues.size()];
      Events after;
      for (const size_t cell : {to, from})
        if (latest[cell]())
          after.push_back(latest[cell]);
      cl::Event event;
      if (random() % 8 == 0) {
        EXPECT_OK(on.enqueueCopyBuffer(buffers[from], buffers[to], 0, 0, 4, &after, &event));
        expected[to] = expected[from];
      } else {
        event = launch(on, after, mix, 1, buffers[to], buffers[from]);
        expected[to] = expected[to] * 31 + expected[from] + 1;
      }
      latest[to] = latest[from] = event;
      if (random() % 200 == 0)
        event.wait();
    }
    EXPECT_OK(cl::Event::waitForEvents(latest));
    for (size_t i = 0; i < cells; ++i)
      EXPECT_EQ(cl_uint(read(buffers[i])[0]), expected[i]) << "seed " << seed;
  };
  std::vector<std::jthread> threads;
  for (unsigned seed = 1; seed <= 4; ++seed)
    threads.emplace_back(work, seed);
}

TEST_F(Queues, CommandBufferReplaysWithItsWaitListAndEvent) {
  const cl::Buffer value = buffer({0}), copy = buffer({0});
  cl::Kernel add = adder();
  add.setArg(0, value);
  add.setArg(1, 3);
  cl_int error = 0;
  const size_t one = 1;
  cl_command_buffer_khr commands = EXTENSION(clCreateCommandBufferKHR)(1, &queue(), nullptr, &error);
  ASSERT_OK(error);
  ASSERT_OK(EXTENSION(clCommandNDRangeKernelKHR)(commands, nullptr, nullptr, add(), 1, nullptr, &one, nullptr, 0,
                                                 nullptr, nullptr, nullptr));
  ASSERT_OK(copy_buffer_command()(commands, nullptr, value(), copy(), 0, 0, 4, 0, nullptr, nullptr, nullptr));
  ASSERT_OK(EXTENSION(clFinalizeCommandBufferKHR)(commands));
  add.setArg(1, 1000); // recorded arguments stay as they were
  for (const cl_int gate_status : {CL_COMPLETE, -1, CL_COMPLETE}) {
    cl::UserEvent gate(context);
    cl::Event done;
    ASSERT_OK(EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, commands, 1, &gate(), &done()));
    EXPECT_GT(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(), CL_COMPLETE);
    ASSERT_OK(gate.setStatus(gate_status));
    EXPECT_EQ(final_status(done) < 0, gate_status < 0);
  }
  EXPECT_EQ(read(copy), Ints{6});
  EXPECT_OK(EXTENSION(clReleaseCommandBufferKHR)(commands));
}

// Only a loop as tight as this one meets the moment between the two changes.
TEST_F(Queues, CommandBufferIsExecutableAsSoonAsItsEventIsComplete) {
  const cl::Buffer values = buffer({1, 2});
  cl_command_buffer_khr commands = EXTENSION(clCreateCommandBufferKHR)(1, &queue(), nullptr, nullptr);
  ASSERT_OK(copy_buffer_command()(commands, nullptr, values(), values(), 0, 4, 4, 0, nullptr, nullptr, nullptr));
  ASSERT_OK(EXTENSION(clFinalizeCommandBufferKHR)(commands));
  const auto enqueue = EXTENSION(clEnqueueCommandBufferKHR);
  for (int round = 0; round < 100000; ++round) {
    cl::Event done;
    ASSERT_OK(enqueue(0, nullptr, commands, 0, nullptr, &done())) << "round " << round;
    while (done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE) {
    }
  }
  EXPECT_OK(EXTENSION(clReleaseCommandBufferKHR)(commands));
}

} // namespace
