// What a description starts from. LLVM knows nothing of clocks, caches and memory, so those are set here.
#include "timing/cores.h"

namespace rvx::description {
namespace {

constexpr uint64_t kib = 1024, mib = 1024 * kib, mega = 1000000;

Timing generic_timing() {
  return {.clock_hz = 1000 * mega,
          .issue_width = 2,
          .mispredict_penalty = 6,
          .caches = {{.bytes = 32 * kib, .ways = 8, .latency = 3},
                     {.bytes = mib, .ways = 16, .latency = 20, .sharing = Sharing::Cluster, .bytes_per_cycle = 64}},
          .misses_in_flight = 16,
          .prefetch_lines = 16,
          .memory_latency_ns = 100,
          .memory_bytes_per_second = 32000 * mega};
}

// The clocks and the caches' sizes of these two parts are published. Their latencies and bandwidths are our estimates.

void use_spacemit_k1(Timing &timing) {
  timing.clock_hz = 1600 * mega;
  timing.caches = {{.bytes = 32 * kib, .ways = 4, .latency = 4},
                   {.bytes = 512 * kib, .ways = 16, .latency = 30, .sharing = Sharing::Cluster, .bytes_per_cycle = 16}};
  // The only figures that were set from whole kernels: one core was measured to stream a line in 15 cycles.
  timing.misses_in_flight = 16;
  timing.prefetch_lines = 16;
  timing.memory_latency_ns = 150;
  timing.memory_bytes_per_second = 10600 * mega; // 32 bits of LPDDR4X-2666
}

void use_tenstorrent_blackhole(Timing &timing) {
  timing.clock_hz = 1750 * mega;
  timing.caches = {{.bytes = 32 * kib, .ways = 4, .latency = 3},
                   {.bytes = 128 * kib, .ways = 8, .latency = 20, .bytes_per_cycle = 32},
                   {.bytes = 2 * mib, .ways = 16, .latency = 50, .sharing = Sharing::Cluster, .bytes_per_cycle = 32}};
  timing.memory_latency_ns = 150;
}

} // namespace

const Processor *find_processor(std::string_view cpu) {
  const auto found = std::ranges::find(llvm_processors, cpu, [](const Processor &each) { return each.cpu.name; });
  return found == llvm_processors.end() ? nullptr : &*found;
}

std::span<const Cpu> cpus() {
  // Never destroyed, since a thread may still read a description while the process exits.
  static const std::vector<Cpu> &all = *[] {
    auto *sorted = new std::vector<Cpu>{{.name = generic_cpu}};
    for (const Processor &processor : llvm_processors)
      sorted->push_back(processor.cpu);
    std::ranges::sort(*sorted, {}, &Cpu::name);
    return sorted;
  }();
  return all;
}

std::optional<Timing> default_timing(std::string_view cpu) {
  Timing timing = generic_timing();
  if (cpu == generic_cpu)
    return timing;
  const Processor *processor = find_processor(cpu);
  if (!processor)
    return {};
  timing.cpu = cpu;
  timing.datapath_bits = processor->datapath_bits;
  if (const SchedulingModel *model = processor->model) {
    timing.issue_width = model->issue_width;
    timing.window = model->window;
    timing.mispredict_penalty = model->mispredict_penalty;
    if (const auto load = std::ranges::find(model->rows, InstructionClass::Load, &CostRow::kind);
        load != model->rows.end())
      timing.caches[0].latency = load->cost.latency;
  }
  if (cpu == "spacemit-x60")
    use_spacemit_k1(timing);
  else if (cpu == "sifive-x280")
    use_tenstorrent_blackhole(timing);
  return timing;
}

} // namespace rvx::description
