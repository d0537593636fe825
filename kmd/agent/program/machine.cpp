#include "machine.h"

#include "rvx_protocol.h"

#include <algorithm>
#include <sched.h>
#include <sys/auxv.h>
#include <unistd.h>

namespace rvx::agent {
namespace {

constexpr uint64_t bit_of(char letter) { return uint64_t{1} << (letter - 'a'); }

/// Some vendors' kernels report the draft 0.7.1 as V. To that draft `ta, ma` is invalid, which sets vtype's top bit.
bool has_ratified_vectors() {
  int64_t vtype = 0;
  __asm__ volatile(".option push\n.option arch, +v\nvsetvli t0, zero, e8, m1, ta, ma\ncsrr %0, vtype\n.option pop"
                   : "=r"(vtype)
                   :
                   : "t0");
  return vtype >= 0;
}

/// The extensions that code generation gains from and that all harts have. Linux tells them from version 6.4 on.
std::string named_extensions() {
  constexpr long riscv_hwprobe = 258;
  constexpr int64_t key_ima_ext_0 = 4;
  constexpr std::pair<int, std::string_view> bits[] = {{3, "zba"},  {4, "zbb"},     {5, "zbs"},   {7, "zbc"},
                                                       {8, "zbkb"}, {17, "zvbb"},   {18, "zvbc"}, {19, "zvkb"},
                                                       {27, "zfh"}, {28, "zfhmin"}, {30, "zvfh"}, {31, "zvfhmin"},
                                                       {32, "zfa"}, {35, "zicond"}, {44, "zcb"}};
  struct {
    int64_t key = key_ima_ext_0;
    uint64_t value = 0;
  } pair;
  std::string names;
  if (syscall(riscv_hwprobe, &pair, 1, 0, nullptr, 0) == 0)
    for (const auto &[bit, name] : bits)
      if ((pair.value >> bit & 1) && (vlen() != 0 || !name.starts_with("zv")))
        names += "_" + std::string(name);
  return names;
}

struct ClockReading {
  uint64_t ticks, ns;
};

/// Both clocks at one moment: of several tries, the one that was interrupted least.
ClockReading read_both_clocks() {
  constexpr int tries = 16;
  ClockReading best{};
  uint64_t shortest = UINT64_MAX;
  for (int i = 0; i < tries; ++i) {
    const uint64_t before = now_ns(), ticks = read_time_csr(), duration = now_ns() - before;
    if (duration < shortest) {
      shortest = duration;
      best = {ticks, before + duration / 2};
    }
  }
  return best;
}

} // namespace

uint64_t misa() {
  const uint64_t letters = getauxval(AT_HWCAP);
  return (letters & bit_of('v')) && !has_ratified_vectors() ? letters & ~bit_of('v') : letters;
}

uint64_t vlen() {
  uint64_t bytes = 0;
  if (misa() & bit_of('v'))
    __asm__ volatile(".option push\n.option arch, +v\ncsrr %0, vlenb\n.option pop" : "=r"(bytes));
  return 8 * bytes;
}

std::vector<int> usable_cpus() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) != 0)
    return {0};
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
    if (CPU_ISSET(cpu, &set))
      cpus.push_back(cpu);
  return cpus;
}

// Linux tells the rate only from version 6.11 on.
uint64_t measure_timer_hz() {
  constexpr useconds_t interval_us = 3000;
  const ClockReading first = read_both_clocks();
  usleep(interval_us);
  const ClockReading last = read_both_clocks();
  return static_cast<uint64_t>(static_cast<double>(last.ticks - first.ticks) * second / (last.ns - first.ns));
}

std::string describe_machine() {
  // The other half is for Linux, and for the application if that runs here too.
  const uint64_t memory_mib = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2 >> 20;
  // The agent itself needs G and C.
  return "isa = \"rv64gc" + std::string(vlen() != 0 ? "v" : "") + named_extensions() + "\"\n" +
         "vlen = " + std::to_string(vlen()) + "\n" +
         "cores = " + std::to_string(std::min<size_t>(usable_cpus().size(), RVX_MAX_HARTS)) + "\n" +
         "global_memory = \"" + std::to_string(memory_mib) + " MiB\"";
}

} // namespace rvx::agent
