#include "suite.h"

#include <csignal>

namespace harness {
namespace {

class Faults : public Suite {
protected:
  rvxFault fault_of(const Launch &launch, rvxFaultCause cause) const {
    const Ending ending = attempt(launch);
    EXPECT_EQ(ending.status, RVX_ERROR_LAUNCH_FAULT) << launch.kernel;
    EXPECT_EQ(ending.fault.cause, cause) << launch.kernel << ": " << rvxGetLastError();
    expect_device_works();
    return ending.fault;
  }

  bool is_in(const char *kernel, rvxAddress pc) const { return pc - symbol(kernel) < 96; }
};

TEST_F(Faults, NullPointer) {
  const rvxFault fault = fault_of({"store", {24, 1}}, RVX_FAULT_STORE);
  EXPECT_EQ(fault.address, 24U);
  EXPECT_TRUE(is_in("store", fault.pc));
  EXPECT_EQ(fault_of({"copy", {allocate(), 0}}, RVX_FAULT_LOAD).address, 0U);
  EXPECT_EQ(fault_of({"jump", {0}}, RVX_FAULT_FETCH).pc, 0U);
}

TEST_F(Faults, NameTheirGroup) {
  const rvxFault fault = fault_of({"fault_in_group", {5, 3, 2}, {9, 8, 7}}, RVX_FAULT_STORE);
  EXPECT_EQ(Words(fault.group, fault.group + 3), (Words{5, 3, 2}));
  EXPECT_LT(fault.cluster, attribute(RVX_ATTRIBUTE_CLUSTERS));
  EXPECT_LT(fault.core, attribute(RVX_ATTRIBUTE_CORES_PER_CLUSTER));
}

TEST_F(Faults, OutsideABuffer) {
  NEEDS(PAGING);
  for (const uint64_t bytes : {page, 3 * page, mib}) {
    const rvxAddress buffer = allocate(bytes);
    allocate(bytes);
    for (const rvxAddress outside : {buffer + bytes, buffer - 8, buffer + bytes + 15 * page})
      EXPECT_EQ(fault_of({"store", {outside, 1}}, RVX_FAULT_STORE).address, outside);
    fault_of({"jump", {buffer}}, RVX_FAULT_FETCH);
  }
  fault_of({"store", {0x1234567812345678, 1}}, RVX_FAULT_STORE);
}

TEST_F(Faults, ReadableGuardReadsAsZeroAndTakesNoWrite) {
  NEEDS(PAGING);
  const rvxAddress out = allocate();
  fault_of({"copy", {out, out + page}}, RVX_FAULT_LOAD);
  for (const uint64_t bytes : {page, mib}) {
    const rvxAddress buffer = allocate(bytes, RVX_MEM_READABLE_GUARD), end = buffer + bytes;
    write(allocate(bytes), 7);
    EXPECT_EQ(fault_of({"store", {end, 1}}, RVX_FAULT_STORE).address, end);
    write(out, 1);
    run({"copy", {out, end}});
    EXPECT_EQ(read(out), 0U);
    fault_of({"copy", {out, end + page}}, RVX_FAULT_LOAD);
    check(rvxMemFree(buffer, context));
    fault_of({"copy", {out, end}}, RVX_FAULT_LOAD);
  }
}

TEST_F(Faults, MirrorReachesOnlyItsOwnMemory) {
  NEEDS(MIRRORS);
  const rvxAddress mirrored = allocate(), other = allocate();
  const size_t free_before = free_bytes();
  rvxContext mirror = nullptr;
  rvxAddress twin = 0;
  check(rvxContextCreateMirror(&mirror, context));
  check(rvxMemMirror(&twin, mirrored, context, mirror));
  EXPECT_EQ(free_bytes(), free_before);
  const auto store_in_mirror = [&](rvxAddress address) {
    const Launch launch{"store", {address, 9}};
    const rvxLaunchConfig settings = config(launch);
    rvxTicket ticket = 0;
    check(rvxLaunch(&ticket, &settings, mirror));
    return wait(ticket).status;
  };
  EXPECT_EQ(store_in_mirror(twin), RVX_SUCCESS);
  uint64_t stored = 0;
  check(rvxMemcpyDtoH(&stored, twin, sizeof stored, mirror));
  EXPECT_EQ((Words{stored, read(mirrored)}), (Words{9, 0}));
  if (attribute(RVX_ATTRIBUTE_PAGING)) {
    EXPECT_EQ(twin, mirrored);
    EXPECT_EQ(store_in_mirror(other), RVX_ERROR_LAUNCH_FAULT);
    EXPECT_EQ(rvxMemMirror(&twin, mirrored, context, mirror), RVX_ERROR_INVALID_VALUE);
  }
  check(rvxContextDestroy(mirror));
  EXPECT_EQ(free_bytes(), free_before);
  expect_device_works();
}

TEST_F(Faults, FreedMemory) {
  NEEDS(PAGING);
  const rvxAddress buffer = allocate();
  run({"increment", {buffer}, {64, 1, 1}});
  check(rvxMemFree(buffer, context));
  fault_of({"store", {buffer, 1}}, RVX_FAULT_STORE);
}

TEST_F(Faults, ReadOnlyMemory) {
  NEEDS(PAGING);
  const rvxAddress constant = allocate(page, RVX_MEM_READ_ONLY), out = allocate();
  write(constant, 9);
  for (const rvxAddress target : {constant, symbol("constant_data"), symbol("store") & ~uint64_t{7}})
    EXPECT_EQ(fault_of({"store", {target, 1}}, RVX_FAULT_READ_ONLY).address, target);
  fault_of({"increment", {constant}}, RVX_FAULT_READ_ONLY);
  fault_of({"write_arguments"}, RVX_FAULT_READ_ONLY);
  run({"copy", {out, constant}});
  EXPECT_EQ(read(out), 9U);
}

TEST_F(Faults, MisalignedAtomic) {
  const rvxAddress odd = allocate() + 2;
  EXPECT_EQ(fault_of({"increment", {odd}}, RVX_FAULT_MISALIGNED).address, odd);
}

TEST_F(Faults, Instructions) {
  EXPECT_EQ(fault_of({"illegal"}, RVX_FAULT_ILLEGAL_INSTRUCTION).pc, symbol("illegal"));
  EXPECT_EQ(fault_of({"breakpoint"}, RVX_FAULT_BREAKPOINT).pc, symbol("breakpoint"));
  fault_of({"write_hart_id"}, RVX_FAULT_ILLEGAL_INSTRUCTION);
  const rvxFault fault = fault_of({"abort_with_detail"}, RVX_FAULT_ABORT);
  EXPECT_EQ(Words(fault.detail, fault.detail + 6), (Words{10, 11, 12, 13, 14, 15}));
}

TEST_F(Faults, InstructionsOutsideTheIsa) {
  if (text(RVX_STRING_BACKEND) != "qemu")
    GTEST_SKIP() << "whoever starts a device chooses its extensions";
  const std::string isa = text(RVX_STRING_ISA);
  const auto expect = [&](const Launch &launch, bool declared) {
    EXPECT_EQ(attempt(launch).fault.cause, declared ? RVX_FAULT_NONE : RVX_FAULT_ILLEGAL_INSTRUCTION) << launch.kernel;
  };
  expect({"compressed"}, isa.starts_with("rv64gc"));
  expect({"bit_manipulation"}, isa.find("zbb") != std::string::npos);
  expect({"address_generation"}, isa.find("zba") != std::string::npos);
  expect({"half_precision"}, isa.find("zfh") != std::string::npos);
  const rvxAddress out = allocate();
  expect({"show_vlenb", {out}}, attribute(RVX_ATTRIBUTE_VLEN) != 0);
  EXPECT_EQ(8 * read(out), attribute(RVX_ATTRIBUTE_VLEN));
}

TEST_F(Faults, StackOverflow) {
  NEEDS(PAGING);
  const uint64_t stack = attribute(RVX_ATTRIBUTE_STACK_BYTES);
  run({"reach_down", {stack}});
  for (const uint64_t depth : {stack + 8, stack + 64 * 1024 * mib})
    fault_of({"reach_down", {depth}}, RVX_FAULT_STACK_OVERFLOW);
}

TEST_F(Faults, StopHartsThatWouldRunForEver) {
  for (int i = 0; i < 5; ++i)
    EXPECT_EQ(fault_of({"fault_among_spinners", {allocate(), harts()}, {1000, 1, 1}}, RVX_FAULT_STORE).address, 8U);
}

TEST_F(Faults, TimeLimitReportsThePc) {
  for (const uint64_t groups : {1, 100}) {
    const Ending ending = attempt({"hold", {allocate()}, {groups, 1, 1}, 100 * millisecond});
    EXPECT_EQ(ending.status, RVX_ERROR_LAUNCH_TIMEOUT);
    EXPECT_EQ(ending.fault.cause, RVX_FAULT_TIMEOUT);
    EXPECT_TRUE(is_in("hold", ending.fault.pc));
    expect_device_works();
  }
}

TEST_F(Faults, TimeLimitStopsEndlessShortGroups) {
  const Ending ending = attempt({"nothing", {}, {1 << 20, 1 << 20, 1 << 20}, 30 * millisecond});
  EXPECT_EQ(ending.status, RVX_ERROR_LAUNCH_TIMEOUT);
  EXPECT_TRUE(is_in("nothing", ending.fault.pc));
}

using Recovery = Suite;

TEST_F(Recovery, FromALostDeviceKeepsBuffersAndModules) {
  NEEDS(FAULT_INJECTION);
  const rvxAddress flag = allocate(), out = allocate();
  run({"show_data", {out}});
  const rvxTicket finished = start({"nothing"}), running = start_holding({"hold", {flag}});
  const rvxTicket queued = start({"store", {out, 0}});
  check(rvxDeviceInjectFault(RVX_INJECT_DEVICE_DEATH, device));
  EXPECT_EQ(wait(finished).status, RVX_SUCCESS);
  EXPECT_EQ(wait(running).status, RVX_ERROR_DEVICE_LOST);
  EXPECT_EQ(attempt({.kernel = "nothing", .after = queued}).status, RVX_ERROR_LAUNCH_SKIPPED);
  EXPECT_EQ(wait(queued).status, RVX_ERROR_DEVICE_LOST);
  run({"show_data", {out + 8}});
  EXPECT_EQ(read(out, 2), (Words{42, 43}));
}

TEST_F(Recovery, IsTriedAgainAfterAFailedRestart) {
  NEEDS(FAULT_INJECTION);
  check(rvxDeviceInjectFault(RVX_INJECT_DEVICE_DEATH, device));
  check(rvxDeviceInjectFault(RVX_INJECT_START_FAILURE, device));
  const rvxLaunchConfig launch = config({"nothing"});
  rvxTicket ticket = 0;
  EXPECT_EQ(rvxLaunch(&ticket, &launch, context), RVX_ERROR_DEVICE_LOST);
  expect_device_works();
}

TEST_F(Recovery, IsLeftToACallThatMayBlock) {
  NEEDS(FAULT_INJECTION);
  check(rvxDeviceInjectFault(RVX_INJECT_DEVICE_DEATH, device));
  check(rvxDeviceInjectFault(RVX_INJECT_START_FAILURE, device));
  const rvxLaunchConfig launch = config({"nothing"});
  rvxTicket ticket = 0;
  EXPECT_EQ(rvxTryLaunch(&ticket, &launch, context), RVX_ERROR_NOT_READY);
  EXPECT_EQ(rvxDeviceWaitForRoom(0, 0, device), RVX_ERROR_NOT_READY);
  EXPECT_EQ(rvxDeviceWaitForRoom(0, patience, device), RVX_ERROR_DEVICE_LOST);
  check(rvxDeviceWaitForRoom(0, patience, device));
  check(rvxTryLaunch(&ticket, &launch, context));
  EXPECT_EQ(wait(ticket).status, RVX_SUCCESS);
}

TEST_F(Recovery, FromAKilledEmulatorWithMemoryFull) {
  NEEDS(PROCESS_ID);
  const rvxAddress flag = allocate();
  const size_t bytes = free_bytes();
  const rvxAddress rest = allocate(bytes);
  // A mark in each MiB, since a boot writes its device tree somewhere.
  for (size_t at = 0; at < bytes; at += mib)
    write(rest + at, at + 1);
  const rvxTicket running = start_holding({"hold", {flag}});
  ASSERT_EQ(kill(static_cast<pid_t>(attribute(RVX_ATTRIBUTE_PROCESS_ID)), SIGKILL), 0);
  EXPECT_EQ(wait(running).status, RVX_ERROR_DEVICE_LOST);

  load("other_kernels");
  run({"copy", {flag, rest}});
  EXPECT_EQ(read(flag), 1U);
  for (size_t at = 0; at + page <= bytes; at += mib) {
    Words expected(page / 8);
    expected[0] = at + 1;
    ASSERT_EQ(read(rest + at, page / 8), expected);
    ASSERT_EQ(read(rest + std::min(at + mib, bytes) - 8), 0U);
  }
}

// These wait for seconds and are the same on every device, so only the default one runs them.
using SlowFaults = Suite;

TEST_F(SlowFaults, TimeLimitLeavesOutTimeInTheQueue) {
  const rvxTicket first = start({"hold", {allocate()}, {1, 1, 1}, 1200 * millisecond});
  EXPECT_EQ(attempt({"nothing", {}, {1, 1, 1}, 1000 * millisecond}).status, RVX_SUCCESS);
  EXPECT_EQ(wait(first).status, RVX_ERROR_LAUNCH_TIMEOUT);
}

TEST_F(SlowFaults, TimeLimitCatchesAStoppedEmulator) {
  NEEDS(FAULT_INJECTION);
  NEEDS(PROCESS_ID);
  check(rvxDeviceInjectFault(RVX_INJECT_DEVICE_FREEZE, device));
  const rvxTicket limited = start({"hold", {allocate()}, {1, 1, 1}, 10 * millisecond}),
                  next = start({"hold", {allocate()}});
  EXPECT_EQ(wait(limited).status, RVX_ERROR_LAUNCH_TIMEOUT);
  EXPECT_EQ(wait(next).status, RVX_ERROR_DEVICE_LOST);
  expect_device_works();
}

} // namespace
} // namespace harness
