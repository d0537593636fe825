#include "transport/shared_timing.h"

#include "error.h"
#include "rvx/counter/timing_file.h"
#include "transport/qemu_ram.h"

#include <cmath>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace rvx::kmd::ring {
namespace {

counter::MemoryModel memory_model(const description::Timing &timing) {
  const auto clock = static_cast<double>(timing.clock_hz);
  counter::MemoryModel model{.cache_levels = static_cast<uint32_t>(timing.caches.size()),
                             .misses_in_flight = timing.misses_in_flight,
                             .prefetch_lines = timing.prefetch_lines,
                             .latency = static_cast<uint32_t>(std::llround(timing.memory_latency_ns * clock / 1e9)),
                             .bytes_per_cycle = static_cast<double>(timing.memory_bytes_per_second) / clock};
  std::ranges::copy(timing.caches, model.caches);
  return model;
}

/// Its cost is what its class would have, if the description changed that class's figures to the instruction's.
counter::OwnInstruction priced(const description::InstructionForm &form, const description::Device &device) {
  description::Timing timing = device.timing;
  description::CostOverride &cost = timing.costs[form.kind];
  cost = {form.cost.latency ? form.cost.latency : cost.latency,
          form.cost.occupancy ? form.cost.occupancy : cost.occupancy};
  counter::OwnInstruction instruction{form};
  std::memcpy(instruction.costs, description::cost_table(timing, device.vlen).costs[static_cast<size_t>(form.kind)],
              sizeof instruction.costs);
  return instruction;
}

} // namespace

SharedTiming::SharedTiming(const description::Device &device)
    : file_(make_memory_file("rvx-timing")), mapping_(reserve_addresses(sizeof(counter::TimingFile))) {
  if (ftruncate(file(), sizeof(counter::TimingFile)) != 0 ||
      mmap(mapping_.get(), sizeof(counter::TimingFile), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file(), 0) ==
          MAP_FAILED)
    throw_errno("cannot map the timing model's memory");
  auto *shared = new (mapping_.get())
      counter::TimingFile{description::cost_table(device.timing, device.vlen), memory_model(device.timing), {}};
  for (const description::Instruction &instruction : device.instructions)
    shared->own_instructions[shared->own_instruction_count++] = priced(instruction.form, device);
}

rvxLaunchTiming *SharedTiming::launches() const {
  return reinterpret_cast<counter::TimingFile *>(mapping_.get())->launches;
}

} // namespace rvx::kmd::ring
