// List scheduling makes a few orders, and the cheapest is then improved by moving one instruction at a time.
//
// Legal when: always. An instruction is placed only once all that it has to follow are, and is never moved past one of
// those, or past one that has to follow it.
#include "codegen/issue_order.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace rvx::compiler::issue {
namespace {

/// How far list scheduling looks ahead in the given order, and how far one instruction is then moved at a time.
constexpr size_t window = 64, max_move = 12;
/// For each register too many: a store, a load and the wait for it.
constexpr double spill_cycles = 8;
/// Of two orders that are equally fast, the one that leaves the register allocator more room wins.
constexpr double cycles_per_register = 0.02;

/// The state of the core's issue slots, pipes and registers.
class Timer {
public:
  Timer(const Block &block, const Core &core) : block_(&block), width_(core.width), first_unit_(core.units.size() + 1) {
    std::partial_sum(core.units.begin(), core.units.end(), first_unit_.begin() + 1);
    free_.resize(first_unit_.back());
    for (const Value &value : block.values)
      ready_.resize(std::max<size_t>(ready_.size(), value.name + 1));
  }

  void reset() {
    std::ranges::fill(free_, 0);
    std::ranges::fill(ready_, 0);
    cycle_ = slots_ = setting_ = 0;
  }

  /// The first cycle in which it could issue, if it came next.
  unsigned start(const Instruction &instruction) const {
    unsigned cycle = cycle_ + (slots_ != 0 && slots_ + slots_of(instruction) > width_);
    for (const unsigned value : instruction.reads)
      cycle = std::max(cycle, ready_[block_->values[value].name]);
    for (const Instruction::Use &use : instruction.uses)
      cycle = std::max(cycle + use.from, free_[first_free(use.pipe)]) - use.from;
    return cycle;
  }

  void issue(const Instruction &instruction) {
    const unsigned cycle = start(instruction);
    for (const Instruction::Use &use : instruction.uses)
      free_[first_free(use.pipe)] = cycle + use.until;
    for (const unsigned value : instruction.writes)
      ready_[block_->values[value].name] = cycle + instruction.latency;
    slots_ = (cycle == cycle_ ? slots_ : 0) + slots_of(instruction);
    cycle_ = cycle;
    setting_ = instruction.setting != 0 ? instruction.setting : setting_;
  }

  /// The cycles that these take from here on.
  double run(std::span<const unsigned> order) {
    const double before = now();
    for (const unsigned index : order)
      issue(block_->instructions[index]);
    return now() - before;
  }

  bool changes_setting(const Instruction &instruction) const {
    return instruction.setting != 0 && instruction.setting != setting_;
  }

private:
  double now() const { return cycle_ + double(slots_) / width_; }
  unsigned slots_of(const Instruction &instruction) const { return instruction.slots + changes_setting(instruction); }
  size_t first_free(unsigned pipe) const {
    return std::min_element(free_.begin() + first_unit_[pipe], free_.begin() + first_unit_[pipe + 1]) - free_.begin();
  }

  const Block *block_;
  unsigned width_;
  std::vector<unsigned> first_unit_, free_, ready_;
  unsigned cycle_ = 0, slots_ = 0, setting_ = 0;
};

/// The registers that are in use as instructions are placed.
class Pressure {
public:
  explicit Pressure(const Block &block) : block_(&block), readers_(block.values.size()) {
    for (const Instruction &instruction : block.instructions)
      for (const unsigned value : instruction.reads)
        ++readers_[value];
    for (size_t index = 0; index < block.values.size(); ++index) {
      const Value &value = block.values[index];
      readers_[index] += value.is_live_out;
      live_[value.file] += value.is_live_in ? value.size : 0;
    }
  }

  /// How many more registers would be in use while it runs, if it came next.
  PerFile growth(const Instruction &instruction) const {
    PerFile growth{};
    for (const unsigned value : instruction.writes)
      growth[file(value)] += size(value);
    for (const unsigned value : instruction.reads)
      if (readers_[value] == 1 && !instruction.clobbers_early)
        growth[file(value)] -= size(value);
    return growth;
  }

  /// Places it, and raises `peak` to the registers that are in use meanwhile.
  void place(const Instruction &instruction, PerFile &peak) {
    const PerFile more = growth(instruction);
    for (unsigned each = 0; each < register_files; ++each)
      peak[each] = std::max(peak[each], live_[each] + more[each]);
    for (const unsigned value : instruction.reads)
      live_[file(value)] -= --readers_[value] == 0 ? size(value) : 0;
    for (const unsigned value : instruction.writes)
      live_[file(value)] += readers_[value] != 0 ? size(value) : 0;
  }

  /// Undoes the last call of place().
  void take_back(const Instruction &instruction) {
    for (const unsigned value : instruction.writes)
      live_[file(value)] -= readers_[value] != 0 ? size(value) : 0;
    for (const unsigned value : instruction.reads)
      live_[file(value)] += readers_[value]++ == 0 ? size(value) : 0;
  }

  const PerFile &live() const { return live_; }

private:
  unsigned file(unsigned value) const { return block_->values[value].file; }
  int size(unsigned value) const { return block_->values[value].size; }

  const Block *block_;
  std::vector<unsigned> readers_; ///< of each value, that are still to come
  PerFile live_{};
};

class Search {
public:
  Search(const Block &block, const Core &core)
      : block_(block), core_(core), timer_(block, core), at_start_(block), pressure_(block) {
    for (const Value &value : block.values)
      widest_[value.file] = std::max(widest_[value.file], value.size);
  }

  double cost(std::span<const unsigned> order) {
    timer_.reset();
    timer_.run(order);
    double cycles = timer_.run(order);
    pressure_ = at_start_;
    PerFile peak = pressure_.live();
    for (const unsigned index : order)
      pressure_.place(block_.instructions[index], peak);
    for (unsigned file = 0; file < register_files; ++file)
      cycles += spill_cycles * spilled(file, peak[file]) + cycles_per_register * peak[file];
    return cycles;
  }

  Order run(uint64_t effort) {
    best_.resize(block_.instructions.size());
    std::iota(best_.begin(), best_.end(), 0);
    least_ = cost(best_);
    const Order given = best_;
    const std::vector<unsigned> none(given.size()), urgencies = find_urgencies();
    for (const Order &guide : {given, depth_first()}) {
      keep_if_cheaper(list_schedule(guide, none));
      keep_if_cheaper(list_schedule(guide, urgencies));
    }
    for (tries_left_ = effort / std::max<size_t>(given.size(), 1); move_each();) {
    }
    return best_;
  }

private:
  /// A value is spilled whole, however few registers are missing.
  int spilled(unsigned file, int peak) const {
    const int missing = std::max(peak - block_.free_registers[file], 0);
    return missing == 0 ? 0 : missing + widest_[file] - 1;
  }

  bool keep_if_cheaper(const Order &order) {
    const double cycles = cost(order);
    if (cycles >= least_)
      return false;
    best_ = order;
    least_ = cycles;
    return true;
  }

  /// Work for the busiest kind of pipe comes first, and then the instruction with the longest chain behind it.
  std::vector<unsigned> find_urgencies() const {
    std::vector<double> busy(core_.units.size() + 1);
    for (const Instruction &instruction : block_.instructions)
      for (const Instruction::Use &use : instruction.uses)
        busy[use.pipe] += double(use.until - use.from) / core_.units[use.pipe];
    const unsigned busiest = std::ranges::max_element(busy) - busy.begin();
    std::vector<unsigned> chains(block_.instructions.size());
    for (size_t index = chains.size(); index-- > 0;) {
      chains[index] += block_.instructions[index].latency;
      for (const unsigned earlier : block_.instructions[index].after)
        chains[earlier] = std::max(chains[earlier], chains[index]);
    }
    const unsigned longest = chains.empty() ? 0 : std::ranges::max(chains);
    for (size_t index = 0; index < chains.size(); ++index)
      if (std::ranges::count(block_.instructions[index].uses, busiest, &Instruction::Use::pipe) != 0)
        chains[index] += longest;
    return chains;
  }

  /// Each instruction as late as its first user allows, which tends to take the fewest registers.
  Order depth_first() const {
    const size_t count = block_.instructions.size();
    std::vector<bool> is_needed(count), is_seen(count);
    for (const Instruction &instruction : block_.instructions)
      for (const unsigned earlier : instruction.after)
        is_needed[earlier] = true;
    Order order;
    std::vector<std::pair<unsigned, size_t>> path; // each with the number of its `after` that have been visited
    for (unsigned last = 0; last < count; ++last) {
      if (!is_needed[last])
        path.emplace_back(last, 0);
      while (!path.empty()) {
        auto &[index, visited] = path.back();
        const std::vector<unsigned> &after = block_.instructions[index].after;
        if (visited == after.size()) {
          order.push_back(index);
          path.pop_back();
        } else if (const unsigned earlier = after[after.size() - ++visited]; !is_seen[earlier]) {
          is_seen[earlier] = true;
          path.emplace_back(earlier, 0);
        }
      }
    }
    return order;
  }

  /// Takes what can issue soonest. An instruction may pass others of `guide` only if they still have their registers.
  Order list_schedule(const Order &guide, const std::vector<unsigned> &urgencies) {
    Order order = guide;
    std::vector<bool> is_placed(order.size());
    timer_.reset();
    timer_.run(guide);
    pressure_ = at_start_;
    for (auto next = order.begin(); next != order.end(); ++next) {
      const auto end = next + std::min<size_t>(window, order.end() - next);
      std::array<PerFile, window> growths;
      for (auto each = next; each != end; ++each)
        growths[each - next] = pressure_.growth(block_.instructions[*each]);
      const auto rank = [&](unsigned index) {
        const Instruction &instruction = block_.instructions[index];
        return std::pair(timer_.start(instruction) + timer_.changes_setting(instruction), ~urgencies[index]);
      };
      auto chosen = next;
      auto least = rank(*next);
      PerFile peak = pressure_.live();
      for (auto each = next; each != end; ++each) {
        const Instruction &instruction = block_.instructions[*each];
        if (fits(peak, growths[each - next]) &&
            std::ranges::all_of(instruction.after, [&](unsigned earlier) { return is_placed[earlier]; }))
          if (const auto ranked = rank(*each); ranked < least)
            std::tie(chosen, least) = std::pair(each, ranked);
        pressure_.place(instruction, peak);
      }
      for (auto each = end; each != next;)
        pressure_.take_back(block_.instructions[*--each]);
      std::rotate(next, chosen, chosen + 1);
      is_placed[*next] = true;
      timer_.issue(block_.instructions[*next]);
      pressure_.place(block_.instructions[*next], peak);
    }
    return order;
  }

  bool fits(const PerFile &peak, const PerFile &growth) const {
    for (unsigned file = 0; file < register_files; ++file)
      if (growth[file] > 0 && peak[file] + growth[file] > block_.free_registers[file])
        return false;
    return true;
  }

  /// Tries each instruction a little earlier, and a little later. Tells whether that has gained anything.
  bool move_each() {
    bool has_gained = false;
    for (size_t from = 0; from < best_.size(); ++from)
      for (const int step : {-1, 1}) {
        Order order = best_;
        for (size_t at = from, moves = 0; moves < max_move && at + step < order.size(); at += step, ++moves) {
          const size_t first = std::min(at, at + step);
          if (std::ranges::binary_search(block_.instructions[order[first + 1]].after, order[first]))
            break;
          if (tries_left_-- == 0)
            return false;
          std::swap(order[first], order[first + 1]);
          has_gained |= keep_if_cheaper(order);
        }
      }
    return has_gained;
  }

  const Block &block_;
  const Core &core_;
  Timer timer_;
  const Pressure at_start_;
  Pressure pressure_;
  PerFile widest_{};
  Order best_;
  double least_ = 0;
  uint64_t tries_left_ = 0;
};

} // namespace

double cost_of(const Block &block, const Core &core, std::span<const unsigned> order) {
  return Search(block, core).cost(order);
}

Order best_order(const Block &block, const Core &core, uint64_t effort) { return Search(block, core).run(effort); }

} // namespace rvx::compiler::issue
