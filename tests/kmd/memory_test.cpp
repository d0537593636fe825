#include "suite.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

namespace harness {
namespace {

using Memory = Suite;

TEST_F(Memory, IsCopiedWithinBounds) {
  const rvxAddress first = allocate(100), second = allocate(100);
  char text[8] = {};
  check(rvxMemcpyHtoD(first + 93, "copied", 7, context));
  check(rvxMemcpyDtoD(second + 1, first + 93, 7, context));
  check(rvxMemcpyDtoH(text, second + 1, 7, context));
  EXPECT_STREQ(text, "copied");
  EXPECT_EQ(rvxMemcpyHtoD(first + 94, text, 7, context), RVX_ERROR_INVALID_VALUE);
  EXPECT_EQ(rvxMemcpyDtoH(text, first - 1, 2, context), RVX_ERROR_INVALID_VALUE);
  EXPECT_EQ(rvxMemcpyDtoD(first + 1, second, SIZE_MAX, context), RVX_ERROR_INVALID_VALUE);
  EXPECT_EQ(rvxMemFree(first + 8, context), RVX_ERROR_INVALID_VALUE);
  EXPECT_EQ(rvxMemFree(first, context), RVX_SUCCESS);
  EXPECT_EQ(rvxMemFree(first, context), RVX_ERROR_INVALID_VALUE);
}

TEST_F(Memory, IsCopiedInBulkAndOverItself) {
  Words words(40000);
  std::iota(words.begin(), words.end(), 1);
  const size_t bytes = 8 * words.size();
  const rvxAddress first = allocate(bytes + 8), second = allocate(bytes);
  check(rvxMemcpyHtoD(first, words.data(), bytes, context));
  check(rvxMemcpyDtoD(first + 8, first, bytes, context));
  run({"copy", {second, first + 8}, {words.size(), 1, 1}});
  EXPECT_EQ(read(second, words.size()), words);
}

TEST_F(Memory, IsMappedOnTheHostIfTheDeviceSaysSo) {
  const rvxAddress buffer = allocate();
  void *pointer = nullptr;
  const rvxStatus status = rvxMemGetHostPointer(&pointer, buffer + 16, context);
  ASSERT_EQ(status, attribute(RVX_ATTRIBUTE_HOST_MAPPING) ? RVX_SUCCESS : RVX_ERROR_NOT_SUPPORTED);
  NEEDS(HOST_MAPPING);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(pointer) == buffer + 16, attribute(RVX_ATTRIBUTE_EQUAL_ADDRESSES));
  run({"store", {buffer + 16, 77}});
  EXPECT_EQ(*static_cast<uint64_t *>(pointer), 77U);
}

TEST_F(Memory, RunsOutAndComesBack) {
  const size_t before = free_bytes();
  rvxAddress refused = 0;
  EXPECT_EQ(rvxMemAlloc(&refused, SIZE_MAX, 0, context), RVX_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(rvxMemAlloc(&refused, 0, 0, context), RVX_ERROR_INVALID_VALUE);
  check(rvxDeviceInjectFault(RVX_INJECT_OUT_OF_MEMORY, device));
  EXPECT_EQ(rvxMemAlloc(&refused, 1, 0, context), RVX_ERROR_OUT_OF_MEMORY);
  {
    const Session other;
    const rvxAddress all = other.allocate(before);
    other.run({"store", {all + before - 8, 5}});
    EXPECT_EQ(other.read(all + before - 8), 5U);
    EXPECT_EQ(free_bytes(), 0U);
    EXPECT_EQ(rvxMemAlloc(&refused, 1, 0, context), RVX_ERROR_OUT_OF_MEMORY);
  }
  EXPECT_EQ(free_bytes(), before);
  expect_device_works();
}

TEST_F(Memory, IsNotRefusedForFragmentation) {
  NEEDS(PAGING);
  const size_t piece = free_bytes() / 64 / page * page;
  std::vector<rvxAddress> pieces;
  while (free_bytes() >= piece)
    pieces.push_back(allocate(piece));
  for (size_t i = 0; i < pieces.size(); i += 2)
    check(rvxMemFree(pieces[i], context));
  const size_t bytes = free_bytes();
  const rvxAddress large = allocate(bytes);
  for (size_t at = 0; at < bytes; at += piece)
    run({"store", {large + at, at + 1}});
  for (size_t at = 0; at < bytes; at += piece)
    EXPECT_EQ(read(large + at), at + 1);
}

TEST_F(Memory, StaysApartAndStartsAsZeroUnderRandomUse) {
  std::mt19937_64 random(1);
  std::map<rvxAddress, size_t> live;
  const uint64_t guard = attribute(RVX_ATTRIBUTE_PAGING) * 16 * page;
  for (int step = 0; step < 3000; ++step) {
    if (live.size() > random() % 120) {
      const auto [address, bytes] = *std::next(live.begin(), static_cast<ptrdiff_t>(random() % live.size()));
      ASSERT_EQ(read(address), address);
      ASSERT_EQ(read(address + bytes - 8), address);
      check(rvxMemFree(address, context));
      live.erase(address);
      continue;
    }
    const size_t bytes = 8 * (1 + random() % (size_t{2} << random() % 16));
    const rvxAddress address = allocate(bytes);
    ASSERT_EQ(address % 128, 0U);
    const auto next = live.lower_bound(address);
    ASSERT_TRUE(next == live.end() || address + bytes + guard <= next->first);
    ASSERT_TRUE(next == live.begin() || std::prev(next)->first + std::prev(next)->second + guard <= address);
    ASSERT_EQ(read(address) | read(address + bytes - 8), 0U);
    write(address, address);
    if (step % 20 == 0)
      run({"store", {address + bytes - 8, address}});
    else
      write(address + bytes - 8, address);
    live[address] = bytes;
  }
}

TEST_F(Memory, OfOneContextIsOutOfAnothersReach) {
  NEEDS(PAGING);
  const Session other;
  const rvxAddress theirs = other.allocate(), out = allocate();
  other.run({"increment", {theirs}, {64, 1, 1}});
  EXPECT_EQ(attempt({"copy", {out, theirs}}).fault.cause, RVX_FAULT_LOAD);
  EXPECT_EQ(attempt({"jump", {other.symbol("nothing")}}).fault.cause, RVX_FAULT_FETCH);
  EXPECT_EQ(rvxMemFree(theirs, context), RVX_ERROR_INVALID_VALUE);
}

TEST_F(Memory, OfTheMachineIsOutOfReach) {
  NEEDS(PAGING);
  const rvxAddress out = allocate();
  // The firmware of an attached and of a started QEMU, its ring, the doorbell and the timer.
  for (const rvxAddress physical : {0x80000000UL, 0xc0000000UL, 0xc0010000UL, 0x10000000UL, 0x2004000UL})
    EXPECT_EQ(attempt({"copy", {out, physical}}).fault.cause, RVX_FAULT_LOAD);
  EXPECT_EQ(attempt({"read_machine_state"}).fault.cause, RVX_FAULT_ILLEGAL_INSTRUCTION);
}

TEST_F(Memory, HoldsNoLeftoversOfAnotherContext) {
  NEEDS_EXTENSION('d');
  NEEDS(PAGING);
  constexpr uint64_t secret = 0x5ec2e75ec2e7;
  // The kernels need 64-bit elements, which only the whole vector extension promises.
  const uint64_t vectors = attribute(RVX_ATTRIBUTE_ISA) >> ('v' - 'a') & 1;
  Launch leave{"leave_secret", Words(100, secret), {harts(), 1, 1}};
  leave.words[1] = vectors;
  const auto finds = [&](const Session &seeker) {
    const rvxAddress count = seeker.allocate();
    seeker.run({"seek_secret", {count, vectors, ~secret}, {harts(), 1, 1}});
    return seeker.read(count);
  };
  const Session other("every_hart");
  load("every_hart");
  run(leave);
  EXPECT_GT(finds(*this), 6000U) << "the search works";
  EXPECT_EQ(finds(other), 0U);

  run(leave);
  other.run({"nothing"}); // on one hart, so the others' TLBs stay as they are
  run(leave);
  EXPECT_EQ(finds(other), 0U);

  if (attribute(RVX_ATTRIBUTE_FAULT_INJECTION)) {
    run(leave);
    check(rvxDeviceInjectFault(RVX_INJECT_DEVICE_DEATH, device));
    EXPECT_EQ(finds(other), 0U);
  }
}

TEST_F(Memory, ThatIsMappedOnDemandServesVectorAccesses) {
  NEEDS_EXTENSION('v');
  NEEDS(PAGING);
  const rvxAddress out = allocate();
  run({"vector_across_fresh_pages", {out}});
  Words expected(16);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(read(out, 16), expected);
}

TEST_F(Memory, FreedUnderARunningKernelIsSafeToUseAgain) {
  NEEDS(PAGING);
  const Session other;
  const rvxAddress flag = allocate();
  const size_t bytes = free_bytes();
  const rvxAddress victim = allocate(bytes);
  const rvxTicket ticket = start_holding({"hold_and_write", {flag, victim}});
  usleep(300000); // by now the harts rarely flush of their own accord
  check(rvxMemFree(victim, context));
  const rvxAddress reused = other.allocate(bytes);
  usleep(10000);
  EXPECT_EQ(other.read(reused), 0U);
  EXPECT_EQ(wait(ticket).fault.cause, RVX_FAULT_STORE);
}

TEST_F(Memory, IsFreedAndAllocatedWhileAnotherLaunchRuns) {
  const rvxAddress flag = allocate();
  const rvxTicket ticket = start_holding({"hold", {flag}, {harts(), 1, 1}});
  for (int i = 0; i < 5; ++i)
    check(rvxMemFree(allocate(free_bytes()), context));
  write(flag, 1);
  EXPECT_EQ(wait(ticket).status, RVX_SUCCESS);
}

TEST_F(Memory, ThatABorrowerFreesStaysWithItsOwner) {
  NEEDS(SHARING);
  const Session other;
  const rvxAddress shared = allocate(page, RVX_MEM_SHAREABLE);
  const size_t free_before = free_bytes();
  check(rvxMemShare(shared, context, other.context));
  other.run({"store", {shared, 5}});
  check(rvxMemFree(shared, other.context));
  EXPECT_EQ(free_bytes(), free_before);
  EXPECT_THROW(other.read(shared), std::runtime_error);
  run({"increment", {shared}});
  EXPECT_EQ(read(shared), 6U);
}

TEST_F(Memory, IsSharedUntilItsOwnerFreesIt) {
  NEEDS(SHARING);
  int devices = 0;
  check(rvxGetDeviceCount(&devices));
  const Session other("kernels", devices - 1);
  const rvxAddress shared = allocate(page, RVX_MEM_SHAREABLE);
  EXPECT_EQ(rvxMemShare(allocate(), context, other.context), RVX_ERROR_INVALID_VALUE);
  check(rvxMemShare(shared, context, other.context));
  {
    const Session passing;
    check(rvxMemShare(shared, context, passing.context));
  }
  const rvxTicket here = start({"increment", {shared}, {1000, 1, 1}});
  other.run({"increment", {shared}, {1000, 1, 1}});
  check(wait(here).status);
  EXPECT_EQ(other.read(shared), 2000U);
  check(rvxMemFree(shared, context));
  EXPECT_THROW(other.read(shared), std::runtime_error);
  NEEDS(PAGING);
  EXPECT_EQ(other.attempt({"store", {shared, 1}}).fault.cause, RVX_FAULT_STORE);
}

using SlowMemory = Suite;

TEST_F(SlowMemory, HoldsAHundredThousandBuffers) {
  NEEDS(PAGING);
  if (free_bytes() < 100000 * page)
    GTEST_SKIP() << "the device has too little memory";
  std::vector<rvxAddress> buffers;
  for (int i = 0; i < 100000; ++i)
    buffers.push_back(allocate(64));
  for (size_t i = 0; i < buffers.size(); i += 9973) {
    run({"store", {buffers[i], i}});
    EXPECT_EQ(read(buffers[i]), i);
    EXPECT_EQ(attempt({"store", {buffers[i] + page, 1}}).fault.cause, RVX_FAULT_STORE);
  }
}

} // namespace
} // namespace harness
