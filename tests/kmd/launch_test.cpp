#include "suite.h"

#include <algorithm>
#include <ctime>
#include <numeric>
#include <set>
#include <thread>

namespace harness {
namespace {

class Launches : public Suite {
protected:
  /// Launches until the device refuses, and returns why it did.
  rvxStatus fill_queue(const rvxLaunchConfig &settings, std::vector<rvxTicket> &tickets) const {
    constexpr size_t longest_queue = 100000;
    for (rvxTicket ticket = 0; tickets.size() <= longest_queue; tickets.push_back(ticket))
      if (const rvxStatus status = rvxTryLaunch(&ticket, &settings, context))
        return status;
    return RVX_SUCCESS;
  }
};

uint64_t now_ns() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * 1000 * millisecond + time.tv_nsec;
}

TEST_F(Launches, RunEveryGroupOnce) {
  for (const char *name : {"kernels", "every_hart"}) {
    load(name);
    for (const auto groups : std::vector<std::array<uint64_t, 3>>{{1, 1, 1},
                                                                  {2, 1, 1},
                                                                  {3, 1, 1},
                                                                  {1, 1, 5},
                                                                  {10007, 1, 1},
                                                                  {1, 997, 3},
                                                                  {7, 11, 13},
                                                                  {300, 2, 9},
                                                                  {2, 2, 700}}) {
      const size_t count = groups[0] * groups[1] * groups[2];
      const rvxAddress visits = allocate(8 * (count + 1));
      run({"visit", {visits}, groups});
      EXPECT_EQ(read(visits, count), Words(count, 1)) << groups[0] << " " << groups[1] << " " << groups[2];
      EXPECT_EQ(read(visits + 8 * count), 0U);
    }
  }
}

TEST_F(Launches, SeeTheirConfiguration) {
  const Launch launch{"show_context", {allocate()}, {2, 3, 1}};
  rvxLaunchConfig changed = config(launch);
  changed.work_dim = 2;
  std::iota(changed.local_size, changed.local_size + 3, 4);
  std::iota(changed.global_offset, changed.global_offset + 3, uint64_t{1} << 40);
  check(wait(start(changed)).status);
  const uint64_t offset = changed.global_offset[0];
  EXPECT_EQ(read(launch.words[0], 10), (Words{2, 3, 1, 4, 5, 6, offset, offset + 1, offset + 2, 2}));
  EXPECT_EQ(read(launch.words[0] + 80) % 128, 0U);
}

TEST_F(Launches, TakeTheLargestArgumentBlockAndRefuseMore) {
  const size_t count = attribute(RVX_ATTRIBUTE_MAX_ARGUMENT_BYTES) / 8;
  Launch launch{"show_arguments", {allocate(8 * count), count}};
  while (launch.words.size() < count)
    launch.words.push_back(launch.words.size() * 0x9e3779b97f4a7c15);
  run(launch);
  EXPECT_EQ(read(launch.words[0], count), launch.words);
  launch.words.push_back(0);
  EXPECT_THROW(start(launch), std::runtime_error);
}

TEST_F(Launches, RefuseImpossibleShapes) {
  const auto status_with = [&](auto change) {
    rvxLaunchConfig changed = config({"nothing"});
    change(changed);
    rvxTicket ticket = 0;
    return rvxLaunch(&ticket, &changed, context);
  };
  EXPECT_EQ(status_with([](auto &c) { c.num_groups[1] = 0; }), RVX_ERROR_INVALID_VALUE);
  EXPECT_EQ(status_with([](auto &c) { c.num_groups[0] = c.num_groups[1] = (1ULL << 32) + 1; }),
            RVX_ERROR_INVALID_VALUE);
  EXPECT_EQ(status_with([](auto &c) { c.local_size[0] = c.local_size[2] = 65; }), RVX_ERROR_INVALID_VALUE);
  EXPECT_EQ(status_with([](auto &c) { c.work_dim = 4; }), RVX_ERROR_INVALID_VALUE);
  EXPECT_EQ(status_with([](auto &c) { c.function = 0; }), RVX_ERROR_INVALID_VALUE);
  EXPECT_EQ(status_with([](auto &c) { c.after = 12345; }), RVX_ERROR_INVALID_VALUE);
  EXPECT_EQ(rvxLaunch(nullptr, nullptr, context), RVX_ERROR_INVALID_VALUE);
}

TEST_F(Launches, ShowEveryClusterAndCore) {
  std::set<uint64_t> expected;
  for (uint64_t cluster = 0; cluster < attribute(RVX_ATTRIBUTE_CLUSTERS); ++cluster)
    for (uint64_t core = 0; core < attribute(RVX_ATTRIBUTE_CORES_PER_CLUSTER); ++core)
      expected.insert(cluster << 16 | core);
  const rvxAddress out = allocate();
  load("every_hart");
  run({"show_hart", {out}, {harts(), 1, 1}});
  const Words ids = read(out, harts());
  EXPECT_EQ(std::set(ids.begin(), ids.end()), expected);
}

TEST_F(Launches, GetEveryHartThoughTheLastOnesWereShort) {
  const rvxAddress counter = allocate();
  for (int round = 0; round < 3; ++round) {
    for (int i = 0; i < 20; ++i)
      run({"meet", {counter, 0}, {harts(), 1, 1}});
    write(counter, 0);
    EXPECT_EQ(attempt({"meet", {counter, harts()}, {harts(), 1, 1}, patience / 2}).status, RVX_SUCCESS);
  }
}

TEST_F(Launches, ReadClocksThatAdvance) {
  const rvxAddress out = allocate();
  const uint64_t outer_start = now_ns();
  run({"show_clocks", {out}});
  usleep(20000);
  run({"show_clocks", {out + 16}});
  const double outer_ns = static_cast<double>(now_ns() - outer_start);
  const Words clocks = read(out, 4);
  EXPECT_GT(clocks[2], clocks[0]);
  const double ns =
      1e9 * static_cast<double>(clocks[3] - clocks[1]) / static_cast<double>(attribute(RVX_ATTRIBUTE_TIMER_HZ));
  EXPECT_GT(ns, 19e6);
  EXPECT_LT(ns, 1.01 * outer_ns);
}

TEST_F(Launches, StartWithRoundingToNearest) {
  NEEDS_EXTENSION('f');
  const rvxAddress out = allocate();
  run({"show_float_state", {out}});
  EXPECT_EQ(read(out), 1U) << "only the inexact flag";
}

TEST_F(Launches, ReportTimesWithinTheCall) {
  const rvxAddress flag = allocate();
  std::vector<rvxHartTime> times(harts(), {1, 1});
  const uint64_t before = now_ns();
  const rvxTicket ticket = start_holding({.kernel = "hold", .words = {flag}, .hart_times = times.data()});
  usleep(20000);
  write(flag, 1);
  const Ending ending = wait(ticket);
  EXPECT_GE(ending.start_ns, before);
  EXPECT_LE(ending.end_ns, now_ns());
  EXPECT_GT(ending.end_ns - ending.start_ns, 19 * millisecond);
  EXPECT_GE(times[0].start_ns, ending.start_ns);
  EXPECT_LE(times[0].end_ns, ending.end_ns);
  EXPECT_GT(times[0].end_ns - times[0].start_ns, 19 * millisecond);
  for (size_t hart = 1; hart < times.size(); ++hart)
    EXPECT_EQ(times[hart].end_ns, 0U) << "one group needs one hart";
}

TEST_F(Launches, RunInOrderThoughNoResultIsTaken) {
  constexpr uint64_t count = 5000;
  const rvxAddress counter = allocate();
  std::vector<rvxTicket> tickets;
  for (uint64_t i = 0; i < count; ++i) {
    Launch launch{"increment_in_order", {counter, i}};
    launch.words.resize(i % 7 == 0 ? 1000 : 2);
    tickets.push_back(start(launch));
  }
  std::ranges::reverse(tickets);
  for (const rvxTicket ticket : tickets)
    ASSERT_EQ(wait(ticket).status, RVX_SUCCESS);
  EXPECT_EQ(read(counter), count);
}

TEST_F(Launches, AreRefusedWithoutBlockingWhileThereIsNoRoom) {
  const size_t most_words = attribute(RVX_ATTRIBUTE_MAX_ARGUMENT_BYTES) / 8;
  for (const size_t words : {size_t{1}, most_words}) {
    const rvxAddress flag = allocate(), counter = allocate();
    const Launch launch{"increment", Words(words, counter)};
    const rvxLaunchConfig settings = config(launch);
    std::vector<rvxTicket> tickets{start_holding({"hold", {flag}})};
    rvxTicket ticket = 0;
    EXPECT_EQ(fill_queue(settings, tickets), RVX_ERROR_NOT_READY);
    EXPECT_EQ(rvxDeviceWaitForRoom(8 * words, 0, device), RVX_ERROR_NOT_READY);
    EXPECT_EQ(rvxDeviceWaitForRoom(8 * words, 2 * millisecond, device), RVX_ERROR_NOT_READY);

    write(flag, 1);
    check(rvxDeviceWaitForRoom(8 * words, patience, device));
    check(rvxTryLaunch(&ticket, &settings, context));
    tickets.push_back(ticket);
    for (const rvxTicket each : tickets)
      check(wait(each).status);
    EXPECT_EQ(read(counter), tickets.size() - 1);
  }
  EXPECT_EQ(rvxDeviceWaitForRoom(8 * most_words + 1, 0, device), RVX_ERROR_INVALID_VALUE);
}

TEST_F(Launches, ThatFillTheQueueDoNotHoldUpAModule) {
  const rvxAddress flag = allocate(), out = allocate();
  // The new module is likely to get the memory of this one, which has run.
  const Session other;
  other.run({"show_answer", {other.allocate()}});
  check(rvxModuleUnload(other.module));
  std::vector<rvxTicket> tickets{start_holding({"hold", {flag}})};
  EXPECT_EQ(fill_queue(config({"nothing"}), tickets), RVX_ERROR_NOT_READY);
  load("other_kernels");
  write(flag, 1);
  run({"show_answer", {out}});
  EXPECT_EQ(read(out), 43U);
  for (const rvxTicket ticket : tickets)
    check(wait(ticket).status);
}

TEST_F(Launches, GiveEachResultOnce) {
  const rvxAddress flag = allocate();
  const rvxTicket ticket = start({"hold", {flag}});
  EXPECT_EQ(rvxLaunchWait(nullptr, ticket, 0, device), RVX_ERROR_NOT_READY);
  EXPECT_EQ(rvxLaunchWait(nullptr, ticket, 2 * millisecond, device), RVX_ERROR_NOT_READY);
  EXPECT_EQ(rvxLaunchAwait(ticket, 0, device), RVX_ERROR_NOT_READY);
  EXPECT_EQ(rvxContextDestroy(context), RVX_ERROR_INVALID_VALUE);
  write(flag, 1);
  EXPECT_EQ(rvxLaunchAwait(ticket, RVX_WAIT_FOREVER, device), RVX_SUCCESS);
  EXPECT_EQ(rvxLaunchWait(nullptr, ticket, 0, device), RVX_SUCCESS);
  run({"nothing"});
  EXPECT_EQ(rvxLaunchWait(nullptr, ticket, 0, device), RVX_ERROR_INVALID_VALUE);
  EXPECT_EQ(rvxLaunchAwait(ticket, 0, device), RVX_SUCCESS);
}

TEST_F(Launches, WakeEachWaiterWhenItsOwnLaunchEnds) {
  const rvxAddress flags = allocate();
  std::vector<std::thread> waiters;
  for (uint64_t i = 0; i < 4; ++i)
    waiters.emplace_back(
        [this, ticket = start({"hold", {flags + 16 * i}})] { EXPECT_EQ(wait(ticket).status, RVX_SUCCESS); });
  for (uint64_t i = 0; i < 4; ++i) {
    usleep(3000);
    write(flags + 16 * i, 1);
    waiters[i].join();
  }
}

TEST_F(Launches, ComeFromManyThreadsAndContexts) {
  std::vector<std::thread> threads;
  for (uint64_t groups = 1; groups <= 4; ++groups)
    threads.emplace_back([groups] {
      const Session own;
      const rvxAddress counter = own.allocate();
      for (int i = 0; i < 40; ++i)
        EXPECT_EQ(own.attempt({"increment", {counter}, {groups, 1, 1}}).status, RVX_SUCCESS);
      EXPECT_EQ(own.read(counter), 40 * groups);
    });
  std::ranges::for_each(threads, &std::thread::join);
}

TEST_F(Launches, AreSkippedAfterAFailure) {
  const rvxAddress flag = allocate(), counter = allocate();
  const auto count_after = [&](rvxTicket before) {
    return start({.kernel = "increment", .words = {counter}, .after = before});
  };
  const rvxTicket held = start({"hold", {flag}});
  const rvxTicket good = count_after(held), failed = start({"illegal"});
  const rvxTicket skipped = count_after(failed), skipped_too = count_after(skipped), unrelated = count_after(0);
  write(flag, 1);
  EXPECT_EQ(wait(unrelated).status, RVX_SUCCESS);
  EXPECT_EQ(wait(count_after(failed)).status, RVX_ERROR_LAUNCH_SKIPPED) << "after one that has already failed";
  EXPECT_EQ(wait(count_after(good)).status, RVX_SUCCESS);
  EXPECT_EQ(wait(skipped).status, RVX_ERROR_LAUNCH_SKIPPED);
  EXPECT_EQ(wait(skipped_too).status, RVX_ERROR_LAUNCH_SKIPPED);
  EXPECT_EQ(read(counter), 3U);
}

using Modules = Suite;

TEST_F(Modules, HaveTheirDataRelocated) {
  const rvxAddress out = allocate();
  run({"show_data", {out}});
  run({"show_data", {out + 8}});
  EXPECT_EQ(read(out, 2), (Words{42, 43}));
  EXPECT_EQ(symbol("aligned_data") % 16384, 0U);
  rvxAddress base = 0;
  size_t bytes = 0;
  check(rvxModuleGetRange(&base, &bytes, module));
  EXPECT_LT(symbol("show_data") - base, bytes);
  EXPECT_EQ(rvxModuleGetSymbol(&base, "missing", module), RVX_ERROR_NOT_FOUND);
}

TEST_F(Modules, RunTheirOwnCodeInMemoryThatHeldOtherCode) {
  const rvxAddress out = allocate();
  for (int i = 0; i < 80; ++i) {
    check(rvxModuleUnload(module));
    load(i % 3 ? "kernels" : "other_kernels");
    run({"show_answer", {out}, {harts(), 1, 1}});
    ASSERT_EQ(read(out), i % 3 ? 42U : 43U);
  }
}

TEST_F(Modules, ThatAreBrokenAreRefusedWithTheReason) {
  rvxModule refused = nullptr;
  const auto status_of = [&](const std::string &elf) {
    return rvxModuleLoad(&refused, elf.data(), elf.size(), context);
  };
  EXPECT_EQ(status_of(read_module("undefined")), RVX_ERROR_INVALID_MODULE);
  EXPECT_TRUE(last_error_has("'nowhere' is undefined")) << rvxGetLastError();
  EXPECT_EQ(status_of(read_module("kernels").substr(0, 3000)), RVX_ERROR_INVALID_MODULE);
  EXPECT_EQ(status_of(read_module("kernels").replace(18, 1, ">")), RVX_ERROR_INVALID_MODULE);
  EXPECT_TRUE(last_error_has("riscv64"));
  EXPECT_EQ(status_of(""), RVX_ERROR_INVALID_MODULE);
}

} // namespace
} // namespace harness
