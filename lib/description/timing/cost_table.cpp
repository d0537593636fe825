// Fits a core's costs to a device: to its VLEN, its datapath and the costs that its description overrides.
#include "timing/cores.h"

#include <memory>

namespace rvx::description {
namespace {

using enum InstructionClass;

enum class Scaling { Passes, Elements };

constexpr Scaling scalings[] = {
#define SCALAR(name, key, opcode) Scaling::Passes,
#define VECTOR(name, key, pseudo, scaling) Scaling::scaling,
#include "rvx/description/instruction_classes.def"
};

/// Keeps the sums that the counter makes of these figures far from overflowing.
constexpr uint64_t most_scaled_cycles = 1 << 20;

int log2(unsigned power_of_two) { return std::countr_zero(power_of_two); }
bool is_known(const Cost &cost) { return cost.micro_ops != 0; }

/// The processor as it was built. Shapes that its model has no instruction for stay empty.
std::unique_ptr<CostTable> native_table(const Processor *processor) {
  auto table = std::make_unique<CostTable>();
  if (!processor || !processor->model)
    return table;
  table->vlen = processor->cpu.vlen;
  table->datapath_bits = processor->datapath_bits;
  // A scalar processor may share its model with one that has vectors, of a length that we are not told.
  for (const CostRow &row : processor->model->rows)
    if (!is_vector(row.kind) || table->vlen != 0)
      entry(*table, row.kind, row.shape) = row.cost;
  correct_from_silicon(*table, processor->cpu.name);
  return table;
}

/// The cost at an LMUL that may lie beyond those that exist. Each doubling beyond them grows as the last one did.
std::optional<Cost> extrapolated(std::span<const Cost> by_lmul, int log2_lmul) {
  const auto first = std::ranges::find_if(by_lmul, is_known);
  const std::span<const Cost> known(first, std::find_if_not(first, by_lmul.end(), is_known));
  if (known.empty())
    return {};
  const ptrdiff_t index = log2_lmul - least_log2_lmul - (first - by_lmul.begin()), last = std::ssize(known) - 1;
  Cost cost = known[std::clamp<ptrdiff_t>(index, 0, last)];
  const Cost &before = known[std::max<ptrdiff_t>(last - 1, 0)];
  const double growth =
      last == 0 ? 2 : static_cast<double>(known.back().occupancy()) / std::max(before.occupancy(), 1U);
  const bool latency_grows = last == 0 || known.back().latency > before.latency;
  for (ptrdiff_t step = last; step < index; ++step) {
    const uint32_t occupancy = std::min<double>(cost.occupancy() * std::max(growth, 1.0), most_scaled_cycles);
    cost.latency += latency_grows ? occupancy - cost.occupancy() : 0;
    cost.set_occupancy(occupancy);
  }
  return cost;
}

/// Some cores permute a whole datapath at once, and others one element in a cycle.
Scaling scaling_of(const CostTable &native, InstructionClass kind) {
  const bool permutes = kind == VectorGather || kind == VectorCompress;
  return permutes && native.goes_by_element(kind) ? Scaling::Elements : scalings[static_cast<size_t>(kind)];
}

/// An instruction costs what the same amount of work does on the native core: twice the VLEN is like twice the LMUL,
/// and so is half the datapath.
Cost vector_cost(const CostTable &native, const CostTable &device, InstructionClass kind, VectorShape shape) {
  const auto scaled = [&](std::span<const Cost> by_lmul, unsigned vlen, unsigned datapath_bits, Scaling scaling) {
    const int narrower = scaling == Scaling::Passes ? log2(datapath_bits) - log2(device.datapath_bits) : 0;
    return extrapolated(by_lmul, shape.log2_lmul + log2(device.vlen) - log2(vlen) + narrower);
  };
  if (const auto cost = scaled(native.costs[static_cast<size_t>(kind)][shape.log2_element_bytes], native.vlen,
                               native.datapath_bits, scaling_of(native, kind)))
    return *cost;
  std::array<Cost, lmuls> generic;
  for (int lmul = least_log2_lmul; lmul <= most_log2_lmul; ++lmul)
    generic[lmul - least_log2_lmul] = generic_cost(kind, {shape.log2_element_bytes, lmul}, device.vlen);
  return *scaled(generic, device.vlen, device.vlen, scalings[static_cast<size_t>(kind)]);
}

void apply(const CostOverride &change, Cost &cost, unsigned registers) {
  if (change.occupancy) {
    const uint32_t occupancy = std::max(*change.occupancy, 1U) * registers;
    // A result that waited for the last element still does.
    if (cost.latency >= cost.occupancy() && cost.occupancy() > 1)
      cost.latency = cost.latency - cost.occupancy() + occupancy;
    // LLVM gives some classes no pipe. They get one now.
    if (cost.uses[0].pipes == 0)
      cost.uses[0].pipes = 1U << (most_pipes - 1);
    cost.set_occupancy(occupancy);
  }
  if (change.latency)
    cost.latency = *change.latency + cost.occupancy() - cost.occupancy() / registers;
}

uint32_t pipes_of(const CostTable &table, size_t first, size_t end) {
  uint32_t pipes = 0;
  for (size_t kind = first; kind < end; ++kind)
    for (const PipeUse use : table.at(static_cast<InstructionClass>(kind)).uses)
      pipes |= use.pipes;
  return pipes;
}

} // namespace

CostTable cost_table(const Timing &timing, unsigned vlen) {
  const std::unique_ptr<CostTable> native = native_table(find_processor(timing.cpu));
  CostTable table{.vlen = vlen,
                  .datapath_bits = timing.datapath_bits == 0 ? vlen : std::min(timing.datapath_bits, vlen),
                  .issue_width = timing.issue_width,
                  .window = timing.window,
                  .mispredict_penalty = timing.mispredict_penalty,
                  .time_follows_vl = native->time_follows_vl,
                  .masks_cost_time = native->masks_cost_time};
  for (size_t index = 0; index < instruction_classes; ++index) {
    const auto kind = static_cast<InstructionClass>(index);
    const auto change = timing.costs.find(kind);
    for (int size = 0; size < element_sizes; ++size)
      for (int lmul = least_log2_lmul; lmul <= most_log2_lmul; ++lmul) {
        Cost &cost = entry(table, kind, {size, lmul});
        if (!is_vector(kind))
          cost = is_known(native->at(kind)) ? native->at(kind) : generic_cost(kind, {}, vlen);
        else if (vlen != 0)
          cost = vector_cost(*native, table, kind, {size, lmul});
        if (change != timing.costs.end())
          apply(change->second, cost, is_vector(kind) ? 1U << std::max(lmul, 0) : 1);
      }
  }
  constexpr auto first_vector = static_cast<size_t>(VectorInteger), first_access = static_cast<size_t>(VectorLoad);
  const uint32_t scalar_pipes = pipes_of(table, 0, static_cast<size_t>(VectorConfigure));
  table.vector_pipes = pipes_of(table, first_vector, first_access) & ~scalar_pipes;
  table.vector_access_pipes = pipes_of(table, first_access, instruction_classes) & ~scalar_pipes & ~table.vector_pipes;
  return table;
}

double peak_operations_per_cycle(const CostTable &table, bool has_floats) {
  const auto rate = [&](InstructionClass kind, double operations) {
    const VectorShape largest{2, most_log2_lmul};
    const double elements = is_vector(kind) ? static_cast<double>(table.group_bits(largest.log2_lmul)) / 32 : 1;
    return operations * elements /
           std::max(table.at(kind, largest).reciprocal_throughput(), 1.0 / std::max(table.issue_width, 1U));
  };
  const double integers = std::max({rate(Integer, 1), rate(VectorInteger, 1), rate(VectorMultiplyAdd, 2)});
  return has_floats ? std::max({integers, rate(FloatMultiplyAdd, 2), rate(VectorFloatMultiplyAdd, 2)}) : integers;
}

} // namespace rvx::description
