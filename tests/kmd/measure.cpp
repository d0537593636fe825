// Prints the KMD's fixed costs, one "name value" line each. It is no test: the figures depend on the machine.
#include "harness.h"

#include <algorithm>
#include <chrono>
#include <ctime>

using namespace harness;

namespace {

template <typename Function>
double median_seconds(int count, Function function) {
  std::vector<double> samples;
  for (int i = 0; i < count; ++i) {
    const auto start = std::chrono::steady_clock::now();
    function();
    samples.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

double cpu_seconds() {
  clockid_t emulator = CLOCK_PROCESS_CPUTIME_ID;
  clock_getcpuclockid(static_cast<pid_t>(attribute(RVX_ATTRIBUTE_PROCESS_ID)), &emulator);
  double seconds = 0;
  for (const clockid_t clock : {emulator, CLOCK_PROCESS_CPUTIME_ID}) {
    timespec time{};
    clock_gettime(clock, &time);
    seconds += static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  }
  return seconds;
}

void show(const char *name, double value) { std::printf("%s %.2f\n", name, value); }

void measure_launches(const Session &session) {
  const auto round_trip = [&](const Launch &launch, int count) {
    const rvxLaunchConfig config = session.config(launch);
    return median_seconds(count, [&] { check(session.wait(session.start(config)).status); });
  };
  const Launch tiny{"increment", {session.allocate(), 0, 0, 0}};
  show("round_trip_us", 1e6 * round_trip(tiny, 20001));
  show("round_trip_of_8_groups_us", 1e6 * round_trip({tiny.kernel, tiny.words, {8, 1, 1}}, 20001));

  const rvxLaunchConfig config = session.config(tiny);
  std::vector<rvxTicket> tickets(2000);
  const double batch = median_seconds(21, [&] {
    std::ranges::generate(tickets, [&] { return session.start(config); });
    std::ranges::for_each(tickets, [&](rvxTicket ticket) { check(session.wait(ticket).status); });
  });
  show("queued_launch_us", 1e6 * batch / static_cast<double>(tickets.size()));

  const double pause = median_seconds(101, [] { usleep(2000); });
  show("round_trip_from_idle_us", 1e6 * (median_seconds(101, [&] { usleep(2000), session.run(tiny); }) - pause));

  const uint64_t rounds = 40000000, groups = 256;
  show("speedup_of_all_harts", round_trip({"compute", {tiny.words[0], rounds}}, 5) /
                                   round_trip({"compute", {tiny.words[0], rounds / groups}, {groups, 1, 1}}, 5));
  const uint64_t pages = 2000, walks = 5000;
  show("column_walk_ns",
       1e9 * round_trip({"walk_pages", {session.allocate(16 * mib), pages, walks}}, 1) / (pages * walks));
}

} // namespace

int main() {
  show("start_ms", 1e3 * median_seconds(1, [] { device(); }));
  const Session session;
  measure_launches(session);
  show("allocate_and_free_us",
       1e6 * median_seconds(10001, [&] { check(rvxMemFree(session.allocate(64), session.context)); }));
  const double before = cpu_seconds();
  sleep(1);
  show("idle_percent_of_a_core", 100 * (cpu_seconds() - before));
}
