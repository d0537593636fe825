#include "timing/hart_timer.h"

#include "timing/decode_own.h"

namespace rvx::counter {
namespace {

/// Blocks of code that has been unloaded would otherwise pile up.
constexpr size_t most_decoded_blocks = 1 << 14;

uint32_t slower_hits(const description::CostTable &costs, const MemoryModel &memory) {
  const uint32_t assumed = costs.at(description::InstructionClass::Load).latency;
  return std::max(memory.caches[0].latency, assumed) - assumed;
}

} // namespace

HartTimer::HartTimer(const description::CostTable &costs, const MemoryModel &memory, unsigned first_level_sharers)
    : costs_(costs), slower_hits_(slower_hits(costs, memory)), real_(costs, slower_hits_, Real),
      perfect_(costs, 0, Perfect), caches_(memory, first_level_sharers), memory_timer_(memory) {}

void HartTimer::start_launch(uint64_t code, size_t log_limit) {
  if (decoded_.size() > most_decoded_blocks) {
    real_.forget();
    perfect_.forget();
    latest_.clear();
    decoded_.clear();
  }
  real_.reset();
  perfect_.reset();
  caches_.reset(log_limit);
  memory_timer_.reset();
  predictor_ = {};
  code_ = code;
  running_ = nullptr;
  next_access_is_known_ = false;
  work_ = {};
  summary_ = {};
}

DecodedBlock &HartTimer::decoded(const Block &block, VectorState state) {
  constexpr unsigned vtype_bits = 8, vl_bits = 17;
  if (!block.depends_on_vector_state)
    state = {};
  const uint64_t key = (block.index << vtype_bits | state.vtype % (1 << vtype_bits)) << vl_bits | state.vl;
  DecodedBlock &found = decoded_.try_emplace(key).first->second;
  if (found.operations.empty()) {
    for (const Instruction &instruction : block.instructions) {
      found.operations.push_back(instruction.own ? decode_own(instruction.bits, state, *instruction.own)
                                                 : decode(instruction.bits, state, costs_));
      Pipeline::simplify(found.operations.back().cost, costs_.issue_width);
    }
    for (std::vector<uint64_t> &cycles : found.cycles)
      cycles.resize(block.instructions.size());
    const Instruction &last = block.instructions.back();
    found.last_pc = last.pc;
    found.end_pc = last.pc + (Fields{last.bits}.is_compressed() ? 2 : 4);
    found.size = block.instructions.size();
    found.control = found.operations.back().control;
    found.is_kernel = block.is_kernel;
    found.claims_work_groups = block.claims_work_groups;
    found.state = state;
    found.block = &block;
  }
  latest_.resize(std::max(latest_.size(), block.index + 1));
  return *(latest_[block.index] = &found);
}

void HartTimer::keep_as_run(DecodedBlock &block) { blocks_run_.push_back(&block); }

void HartTimer::end_chunk() {
  summary_.chunk_ends.push_back({real_.pipeline().progress(), perfect_.pipeline().progress()});
}

void HartTimer::trap(uint64_t pc, bool runs_again) {
  if (!running_)
    return;
  const std::vector<Instruction> &instructions = running_->block->instructions;
  const auto trapped = std::ranges::find(instructions, pc, &Instruction::pc);
  if (trapped == instructions.end())
    return leave(pc);

  DecodedBlock &block = *std::exchange(running_, nullptr);
  const size_t done = trapped->index + !runs_again;
  if (block.runs++ == 0)
    keep_as_run(block);
  for (size_t i = done; i < instructions.size(); ++i)
    count(block, i, -uint64_t{1});
  perfect_.run(block, done, Outcome::Next, {}, memory_timer_);
  real_.run(block, done, Outcome::Next, caches_.transfers, memory_timer_);

  // What the instruction has touched so far, it keeps. QEMU goes on from the element that faulted.
  std::erase_if(caches_.transfers, [&](const Transfer &transfer) { return transfer.instruction < done; });
  for (Transfer &transfer : caches_.transfers)
    transfer.instruction = 0;
  next_access_is_known_ = runs_again && addressing_of(trapped->bits) == Addressing::Computed;
}

void HartTimer::access(const Instruction &instruction, uint64_t address, uint64_t stride, Footprint footprint) {
  if (std::exchange(next_access_is_known_, false))
    return;
  for (uint64_t piece = 0; piece < footprint.count; ++piece)
    caches_.access_range(address + piece * stride, footprint.bytes, instruction.stores, instruction.index);
}

void HartTimer::count(const DecodedBlock &block, size_t instruction, uint64_t runs) {
  const Operation &operation = block.operations[instruction];
  if (block.is_kernel) {
    summary_.operations += runs * operation.arithmetic;
    summary_.float_operations += operation.is_float ? runs * operation.arithmetic : 0;
  }
  work_.micro_ops += runs * operation.cost.micro_ops;
  work_.loads += operation.is_load ? runs : 0;
  for (const description::PipeUse use : operation.cost.uses)
    if (use.pipes != 0)
      work_.pipe_cycles[use.pipes] += runs * use.cycles;
}

/// The busiest resource, if it is busy for two thirds of the time. Otherwise the hart mostly waits for results.
rvxBound HartTimer::compute_bound(uint64_t cycles) const {
  rvxBound bound = RVX_BOUND_ISSUE;
  uint64_t busiest = work_.micro_ops / std::max(costs_.issue_width, 1U);
  for (const auto &[pipes, ignored] : work_.pipe_cycles) {
    uint64_t busy = 0;
    for (const auto &[others, their_cycles] : work_.pipe_cycles)
      busy += (others & ~pipes) == 0 ? their_cycles : 0;
    if (busy /= std::popcount(pipes); busy > busiest) {
      busiest = busy;
      bound = pipes & costs_.vector_pipes          ? RVX_BOUND_VECTOR_PIPE
              : pipes & costs_.vector_access_pipes ? RVX_BOUND_VECTOR_ACCESS
                                                   : RVX_BOUND_ISSUE;
    }
  }
  return 3 * busiest >= 2 * cycles ? bound : RVX_BOUND_LATENCY;
}

void HartTimer::end_launch(const std::function<void(uint64_t, Cycles)> &charge) {
  real_.settle();
  perfect_.settle();
  for (DecodedBlock *block : blocks_run_) {
    for (size_t i = 0; i < block->operations.size(); ++i) {
      count(*block, i, block->runs);
      const Cycles cycles{std::exchange(block->cycles[Real][i], 0), std::exchange(block->cycles[Perfect][i], 0)};
      if (cycles != Cycles{})
        charge(block->block->instructions[i].pc, cycles);
    }
    block->runs = 0;
  }
  blocks_run_.clear();

  // What follows the last chunk belongs to it.
  const Cycles end{std::max(real_.pipeline().drained(), memory_timer_.drained()), perfect_.pipeline().drained()};
  if (!summary_.chunk_ends.empty())
    summary_.chunk_ends.pop_back();
  summary_.chunk_ends.push_back(end);
  summary_.compute_bound = compute_bound(end[Perfect]);
  summary_.waits = memory_timer_.waits;
  summary_.waits[0] = work_.loads * slower_hits_;
}

} // namespace rvx::counter
