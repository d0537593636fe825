#include "vectorize/analysis/schedule.h"

#include "rvx/description/core_keys.h"
#include "vectorize/analysis/cost_table.h"

#include <llvm/ADT/StringMap.h>

using namespace llvm;

namespace rvx::compiler::lanes {

const CostTable &costs_of(const Target &target) {
  thread_local StringMap<std::unique_ptr<CostTable>> tables;
  std::unique_ptr<CostTable> &table = tables[target.cpu + " " + std::to_string(target.vlen) + " " + target.timing];
  if (!table) {
    // The keys come from a description that was read without an error, or from a command line that was checked.
    const auto timing = description::timing_with_keys(target.cpu, target.timing);
    table = std::make_unique<CostTable>(cost_table(timing.value_or(*description::default_timing()), target.vlen));
  }
  return *table;
}

Schedule::Entry Schedule::priced(const MachineOp &op) const {
  double count = op.count;
  description::Cost cost = costs_.at(op.kind);
  if (is_vector(op.kind) && costs_.vlen != 0) {
    const unsigned bytes = divideCeil(std::max(op.bits, 1U), 8), elements = std::max(op.elements, 1U);
    const int log2_lmul = int(Log2_32_Ceil(8 * bytes * elements)) - int(Log2_32(costs_.vlen));
    // A vector that no register group holds is split.
    const unsigned parts = 1U << std::max(log2_lmul - description::most_log2_lmul, 0);
    cost = costs_.at(op.kind, {int(Log2_32_Ceil(bytes)), std::min(log2_lmul, description::most_log2_lmul)},
                     elements / parts, op.masked);
    count *= parts;
  }
  const double issue = double(cost.micro_ops) / std::max(costs_.issue_width, 1U);
  const double last_start = std::max(count - 1, 0.0) * std::max(issue, cost.reciprocal_throughput());
  return {cost.uses[0].pipes, count * issue, count * cost.reciprocal_throughput(), last_start,
          last_start + std::min(count, 1.0) * cost.latency};
}

void Schedule::add(const Value *result, ArrayRef<const Value *> operands, ArrayRef<MachineOp> ops) {
  SmallVector<unsigned, 3> after;
  for (const Value *operand : operands)
    if (const auto found = producers_.find(operand); found != producers_.end())
      after.push_back(found->second);
  // What makes no code still passes its operands' times on.
  for (size_t index = 0; index < std::max<size_t>(ops.size(), 1); ++index) {
    entries_.push_back(ops.empty() ? Entry{} : priced(ops[index]));
    // A `vsetvli` has nothing to do with the data.
    if (index + 1 < ops.size() && ops[index].kind == InstructionClass::VectorConfigure)
      continue;
    entries_.back().after = std::exchange(after, {unsigned(entries_.size() - 1)});
  }
  if (result)
    producers_[result] = entries_.size() - 1;
}

void Schedule::carry(const Value *phi, const Value *next) {
  if (producers_.contains(phi) && producers_.contains(next))
    entries_[producers_[phi]].after.push_back(producers_[next]);
}

/// On a core that issues in order. The second run shows what is left over from the first.
double Schedule::cycles_in_given_order() const {
  std::vector<double> ready(entries_.size());
  SmallDenseMap<uint32_t, double, 8> pipe_free;
  double clock = 0, start = 0;
  for (unsigned run = 0; run < 2; ++run) {
    start = clock;
    for (size_t index = 0; index < entries_.size(); ++index) {
      const Entry &entry = entries_[index];
      double issued = 0;
      for (const unsigned operand : entry.after)
        issued = std::max(issued, ready[operand]);
      if (entry.issue != 0) {
        double &free = pipe_free[entry.pipes];
        issued = std::max({issued, clock, free});
        free = issued + entry.occupancy;
        clock = issued + std::max(entry.issue, entry.last_start);
      }
      ready[index] = issued + entry.latency;
    }
  }
  return clock - start;
}

double Schedule::cycles(double unrolled) const {
  SmallDenseMap<uint32_t, double, 8> busy;
  std::vector<double> ready(entries_.size());
  double issue = 0, busiest = 0, longest_chain = 0, recurrence = 0;
  for (size_t index = 0; index < entries_.size(); ++index) {
    const Entry &entry = entries_[index];
    issue += entry.issue;
    busiest = std::max(busiest, busy[entry.pipes] += entry.occupancy);
    double start = 0;
    for (const unsigned operand : entry.after)
      start = std::max(start, ready[operand]);
    longest_chain = std::max(longest_chain, entry.issue != 0 ? start : 0);
    ready[index] = start + entry.latency;
  }
  for (size_t index = 0; index < entries_.size(); ++index)
    for (const unsigned operand : entries_[index].after)
      if (operand > index)
        recurrence = std::max(recurrence, entries_[operand].latency);
  // Runs overlap as far as the scheduler or the core's window reaches, but each waits for what the one before passes
  // on.
  const double overlap = std::max(unrolled, double(costs_.window) / std::max<size_t>(entries_.size(), 1));
  const double best = std::max({issue, busiest, recurrence, longest_chain / overlap});
  if (costs_.window != 0)
    return best;
  return best + costs::stalls_left_by_scheduler / unrolled * std::max(cycles_in_given_order() - best, 0.0);
}

double cycles_of(ArrayRef<MachineOp> ops, const CostTable &costs) {
  Schedule schedule(costs);
  schedule.add(ops);
  return schedule.cycles();
}

} // namespace rvx::compiler::lanes
