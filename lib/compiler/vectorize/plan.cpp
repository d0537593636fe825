#include "vectorize/plan.h"

#include "ir/primitives.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Support/FormatVariadic.h>

#include <cmath>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr unsigned max_elements = 1024; // LLVM's longest vector type that RVV lowers

constexpr unsigned min_bits_per_lane = 2;    // of VLEN: 16-bit elements then fill the largest register group
constexpr unsigned start_bits_per_lane = 64; // the search starts where the widest elements fill one register
constexpr unsigned stack_share = 4;          // the lanes' private memory may take a quarter of the stack

/// On the number of lanes.
struct Limits {
  unsigned fewest = min_lanes, most = max_lanes;
  bool has_sub_groups = false;
};

Limits limits_of(Function &function, const Device &device) {
  Limits limits{min_lanes, std::min(max_lanes, device.vlen / min_bits_per_lane)};
  uint64_t private_bytes = 0;
  for (Instruction &instruction : instructions(function)) {
    limits.most = std::min(limits.most, max_elements / components_of(instruction.getType()));
    if (const auto *variable = dyn_cast<AllocaInst>(&instruction))
      private_bytes += *variable->getAllocationSize(function.getDataLayout());
    const auto primitive = primitive_of(instruction);
    if (primitive && primitive != Primitive::LocalId && primitive != Primitive::Barrier)
      limits = {sub_group_size, limits.most, true};
  }
  if (private_bytes != 0 && device.stack_bytes != 0)
    limits.most = std::min<uint64_t>(limits.most, device.stack_bytes / stack_share / private_bytes);
  return limits;
}

/// Whole rows, and then whole planes, that fit in the lanes.
Size3 box_of_rows(const Size3 &local_size, unsigned lanes) {
  Size3 extent{1, 1, 1};
  for (unsigned dimension = 0, room = lanes; dimension < 3; ++dimension) {
    extent[dimension] = std::min<uint64_t>(local_size[dimension], room);
    room = extent[dimension] == local_size[dimension] ? room / extent[dimension] : 1;
  }
  return extent;
}

} // namespace

Plan plan_for(const Chunk &chunk, const BlockOrder &order, const Frequencies &frequencies, const Rows &rows,
              const Device &device) {
  Plan plan{chunk, rows, estimate(Shapes(order, chunk, device), frequencies)};
  plan.estimate.cycles /= rows.count;
  return plan;
}

std::optional<Plan> choose_plan(const BlockOrder &order, const Frequencies &frequencies, const Size3 &local_size,
                                const Rows &rows, const Device &device) {
  const Limits limits = limits_of(order.function(), device);
  std::optional<Plan> best;
  // Wider chunks cost less until their registers run out, so a search goes up and stops once past that point.
  const auto search = [&](uint64_t first, uint64_t items, function_ref<Size3(unsigned)> extent_for) {
    double previous = HUGE_VAL;
    const uint64_t last = std::min<uint64_t>(limits.most, std::max<uint64_t>(PowerOf2Ceil(items), limits.fewest));
    for (uint64_t lanes = std::max<uint64_t>(limits.fewest, bit_floor(std::min(first, last))); lanes <= last;
         lanes *= 2) {
      const Plan plan = plan_for({local_size, extent_for(lanes), unsigned(lanes)}, order, frequencies, rows, device);
      const Estimate &cost = plan.estimate;
      // Of two widths that are about as good, the wider has more accesses in flight. But it also waits longer for its
      // slowest lane, if lanes leave a loop one by one.
      const auto has_varying_trips = [](const auto &loop) { return loop.second.has_varying_trips; };
      const bool is_wider = best && best->chunk.dimension() == plan.chunk.dimension() &&
                            cost.registers <= vector_registers - max_register_group &&
                            none_of(cost.iterations, has_varying_trips);
      if (!best ||
          cost.cycles < (is_wider ? 1 / costs::other_chunk_pays : costs::other_chunk_pays) * best->estimate.cycles)
        best = plan;
      if (cost.cycles > previous && cost.registers > vector_registers)
        break;
      previous = cost.cycles;
    }
  };
  for (unsigned dimension = 0; dimension < (limits.has_sub_groups ? 1 : 3); ++dimension)
    if (local_size[dimension] > 1 && (rows.count == 1 || dimension != rows.dimension))
      search(device.vlen / start_bits_per_lane, local_size[dimension], [&](unsigned lanes) {
        Size3 extent{1, 1, 1};
        extent[dimension] = std::min<uint64_t>(lanes, local_size[dimension]);
        return extent;
      });
  // Short rows leave most of a register group unused, so try chunks of several rows as well.
  const uint64_t items = volume(local_size), row = local_size[local_size[0] > 1 ? 0 : 1];
  if (!limits.has_sub_groups && rows.count == 1 && row > 1 && row < items && device.is_short_row(row) &&
      2 * PowerOf2Ceil(row) <= limits.most)
    search(2 * PowerOf2Ceil(row), items, [&](unsigned lanes) { return box_of_rows(local_size, lanes); });
  return best;
}

std::string describe(const Plan &plan) {
  const Chunk &chunk = plan.chunk;
  std::string text = chunk.dimension()
                         ? formatv("{0} lanes along {1}", chunk.items(), "xyz"[*chunk.dimension()]).str()
                         : formatv("{0}x{1}x{2} lanes", chunk.extent[0], chunk.extent[1], chunk.extent[2]);
  if (plan.rows.count > 1)
    text += formatv(" for {0} rows along {1}", plan.rows.count, "xyz"[plan.rows.dimension]);
  const char *separator = ": ";
  const auto add = [&](unsigned count, const char *what) {
    if (count != 0)
      text += formatv("{0}{1} {2}", std::exchange(separator, ", "), count, what);
  };
  auto forms = plan.estimate.forms;
  add(forms[Form::Contiguous] + forms[Form::Broadcast], "contiguous");
  add(plan.estimate.field_accesses, "by record");
  add(forms[Form::Repeated], "repeated");
  add(forms[Form::Table], "from a table in registers");
  add(forms[Form::Strided], "strided");
  add(forms[Form::Indexed], "indexed");
  add(forms[Form::CombinedAtomic], "atomic for all lanes");
  add(forms[Form::Scalarized], "lane by lane");
  add(plan.estimate.divergent_branches, plan.estimate.divergent_branches == 1 ? "masked branch" : "masked branches");
  return text;
}

} // namespace rvx::compiler::lanes
