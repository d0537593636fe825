// LLVM's scheduler picks one instruction at a time by rules of thumb. On a core that issues in order, a vector
// instruction that waits for its pipe holds up all later ones, so that leaves the other pipes idle for much of the
// time. This pass times whole orders instead (issue_order.h), with LLVM's model of the core.
//
// Legal when: always. The order keeps every edge of the dependence graph that LLVM's own scheduler works with.
#include "codegen/reschedule.h"

#include "codegen/issue_order.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/MachineBlockFrequencyInfo.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineLoopInfo.h>
#include <llvm/CodeGen/MachineScheduler.h>
#include <llvm/CodeGen/RegisterClassInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// For the search in a whole function, which its blocks share by how often they run. It takes about 10 ms.
constexpr uint64_t effort_for_function = 300'000;

enum File : unsigned { IntegerFile, FloatFile, VectorFile };
/// Without those that the ABI reserves, and one that a `vsetvli` may need.
constexpr issue::PerFile allocatable_registers{27, 32, 32};
constexpr int max_register_group = 8;

/// LLVM does not install the RISC-V target's headers, so its classes and opcodes are known only by their names.
std::pair<File, int> file_and_size(Register name, const MachineRegisterInfo &registers) {
  if (!name.isVirtual())
    return {IntegerFile, 0};
  const TargetRegisterInfo &target = *registers.getTargetRegisterInfo();
  const TargetRegisterClass *kind = registers.getRegClass(name);
  const StringRef text = target.getRegClassName(kind);
  return {text.starts_with("V")     ? VectorFile
          : text.starts_with("FPR") ? FloatFile
                                    : IntegerFile,
          target.getRegClassWeight(kind).RegWeight};
}

/// Vector instructions with the same number mostly share one `vsetvli`. A name such as PseudoVADD_VV_M4_MASK has the
/// LMUL, which in a chunk of lanes follows from the element's size. Accesses have their own size, and so need none.
unsigned setting_of(const MachineInstr &instruction, const TargetInstrInfo &opcodes) {
  const StringRef name = opcodes.getName(instruction.getOpcode());
  if (!name.starts_with("PseudoV") || instruction.mayLoadOrStore())
    return 0;
  constexpr StringLiteral groups[] = {"_MF8", "_MF4", "_MF2", "_M1", "_M2", "_M4", "_M8"};
  const auto *group = find_if(groups, [&](StringRef each) { return name.contains(each); });
  return group == std::end(groups) ? 0 : group - groups + 1;
}

issue::Core core_of(const TargetSchedModel &model) {
  issue::Core core{model.getIssueWidth()};
  for (unsigned pipe = 0; pipe < model.getNumProcResourceKinds(); ++pipe)
    core.units.push_back(std::max(model.getProcResource(pipe)->NumUnits, 1U));
  return core;
}

/// Describes a region of LLVM's scheduler, and the branch or call that ends it.
class BlockBuilder {
public:
  explicit BlockBuilder(ScheduleDAGMI &graph) : graph_(graph), intervals_(graph.getLIS()) {}

  issue::Block run() {
    block_.free_registers = allocatable_registers;
    for (SUnit &unit : graph_.SUnits) {
      std::vector<unsigned> &after = add(*unit.getInstr()).after;
      for (const SDep &edge : unit.Preds)
        if (!edge.isWeak() && !edge.getSUnit()->isBoundaryNode())
          after.push_back(edge.getSUnit()->NodeNum);
      sort(after);
      after.erase(unique(after), after.end());
    }
    const MachineInstr *last = graph_.SUnits.back().getInstr();
    if (const MachineInstr *exit = graph_.ExitSU.getInstr(); exit && exit->isConditionalBranch()) {
      std::vector<unsigned> &after = add(*(last = exit)).after;
      append_range(after, seq<unsigned>(graph_.SUnits.size()));
    }
    if (intervals_)
      note_live_out(intervals_->getInstructionIndex(*last).getDeadSlot());
    // The mask's register spoils its whole group, and the allocator seldom finds the rest of that for small values.
    int widest = 0;
    for (const issue::Value &value : block_.values)
      widest = std::max(widest, value.file == VectorFile ? value.size : 0);
    block_.free_registers[VectorFile] -= uses_mask_ ? std::min(widest, max_register_group) : 0;
    return std::move(block_);
  }

private:
  /// A virtual register, or one of the units that real ones consist of. LLVM's numbers keep the two apart.
  using Part = unsigned;

  SmallVector<Part, 8> parts_of(Register name) {
    if (name.isVirtual())
      return {name.id()};
    if (!name || graph_.MRI.isConstantPhysReg(name))
      return {};
    uses_mask_ |= StringRef(graph_.TRI->getName(name)) == "V0";
    return to_vector<8>(map_range(graph_.TRI->regunits(name), [](MCRegUnit unit) { return Part(unit); }));
  }

  issue::Instruction &add(const MachineInstr &original) {
    issue::Instruction instruction{.setting = intervals_ ? setting_of(original, *graph_.TII) : 0};
    add_costs(instruction, original);
    for (const MachineOperand &operand : original.operands())
      if (operand.isReg() && operand.readsReg())
        for (const Part part : parts_of(operand.getReg())) {
          const auto current = current_.find(part);
          const unsigned value = current != current_.end() ? current->second : new_value(part, true);
          if (!is_contained(instruction.reads, value))
            instruction.reads.push_back(value);
        }
    for (const MachineOperand &operand : original.all_defs())
      if (!operand.isImplicit()) {
        instruction.clobbers_early |= operand.isEarlyClobber() && !(operand.isTied() && is_read(original, operand));
        for (const Part part : parts_of(operand.getReg()))
          instruction.writes.push_back(new_value(part, false));
      }
    return block_.instructions.emplace_back(std::move(instruction));
  }

  static bool is_read(const MachineInstr &instruction, const MachineOperand &result) {
    return instruction.getOperand(instruction.findTiedOperandIdx(result.getOperandNo())).readsReg();
  }

  void add_costs(issue::Instruction &instruction, const MachineInstr &original) const {
    const TargetSchedModel &model = *graph_.getSchedModel();
    if (original.isMetaInstruction() || original.isInlineAsm()) {
      instruction.latency = instruction.slots = 0;
      return;
    }
    const MCSchedClassDesc *kind = model.resolveSchedClass(&original);
    if (!kind->isValid())
      return;
    instruction.latency = model.computeInstrLatency(&original);
    instruction.slots = kind->NumMicroOps;
    for (const MCWriteProcResEntry &use : make_range(model.getWriteProcResBegin(kind), model.getWriteProcResEnd(kind)))
      if (use.ReleaseAtCycle > use.AcquireAtCycle)
        instruction.uses.push_back({use.ProcResourceIdx, use.AcquireAtCycle, use.ReleaseAtCycle});
  }

  unsigned new_value(Part name, bool is_live_in) {
    const auto [file, size] = file_and_size(name, graph_.MRI);
    const auto current = current_.find(name);
    const unsigned number = current != current_.end() ? block_.values[current->second].name : current_.size();
    block_.values.push_back({file, size, number, is_live_in});
    return current_[name] = block_.values.size() - 1;
  }

  /// A register that the region does not name, but that is live after it, is taken all the way through.
  void note_live_out(SlotIndex end) {
    for (const unsigned index : seq(graph_.MRI.getNumVirtRegs())) {
      const Register name = Register::index2VirtReg(index);
      if (!intervals_->hasInterval(name) || !intervals_->getInterval(name).liveAt(end))
        continue;
      if (const auto current = current_.find(name.id()); current != current_.end()) {
        block_.values[current->second].is_live_out = true;
      } else {
        const auto [file, size] = file_and_size(name, graph_.MRI);
        block_.free_registers[file] -= size;
      }
    }
  }

  ScheduleDAGMI &graph_;
  LiveIntervals *intervals_; ///< null once registers are allocated
  issue::Block block_;
  DenseMap<Part, unsigned> current_; ///< the latest value of each
  bool uses_mask_ = false;
};

/// Hands LLVM the instructions of each region in the order that the search has found.
class Strategy : public MachineSchedStrategy {
public:
  explicit Strategy(const double &effort_per_instruction) : effort_per_instruction_(effort_per_instruction) {}

  void initialize(ScheduleDAGMI *graph) override {
    const issue::Order order = issue::best_order(BlockBuilder(*graph).run(), core_of(*graph->getSchedModel()),
                                                 effort_per_instruction_ * graph->SUnits.size());
    for (const unsigned index : reverse(order))
      if (index < graph->SUnits.size())
        waiting_.push_back(&graph->SUnits[index]);
  }

  SUnit *pickNode(bool &is_top) override {
    is_top = true;
    return waiting_.empty() ? nullptr : waiting_.pop_back_val();
  }

  void schedNode(SUnit *, bool) override {}
  void releaseTopNode(SUnit *) override {}
  void releaseBottomNode(SUnit *) override {}

private:
  const double &effort_per_instruction_;
  SmallVector<SUnit *> waiting_;
};

/// Schedules each run of instructions between calls and the target's other boundaries, the last first.
void schedule_regions(MachineBasicBlock &block, ScheduleDAGMI &scheduler) {
  const auto is_boundary = [&](const MachineInstr &instruction) {
    return instruction.isCall() || scheduler.TII->isSchedulingBoundary(instruction, &block, *block.getParent());
  };
  scheduler.startBlock(&block);
  for (MachineBasicBlock::iterator end = block.end(); end != block.begin();) {
    MachineBasicBlock::iterator begin = end;
    unsigned count = 0;
    for (; begin != block.begin() && !is_boundary(*std::prev(begin)); --begin)
      count += !std::prev(begin)->isDebugOrPseudoInstr();
    const bool is_first = begin == block.begin();
    const MachineBasicBlock::iterator boundary = is_first ? begin : std::prev(begin);
    if (count > 1) {
      scheduler.enterRegion(&block, begin, end, count);
      scheduler.schedule();
      scheduler.exitRegion();
    }
    end = is_first ? block.begin() : boundary;
  }
  scheduler.finishBlock();
}

template <Registers registers>
struct Rescheduler : MachineFunctionPass {
  static inline char ID = 0;
  Rescheduler() : MachineFunctionPass(ID) {}

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesCFG();
    usage.addRequired<AAResultsWrapperPass>().addRequired<MachineLoopInfoWrapperPass>();
    usage.addRequired<MachineBlockFrequencyInfoWrapperPass>();
    if (registers == Registers::Virtual) {
      usage.addRequired<SlotIndexesWrapperPass>().addPreserved<SlotIndexesWrapperPass>();
      usage.addRequired<LiveIntervalsWrapperPass>().addPreserved<LiveIntervalsWrapperPass>();
    }
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction &function) override {
    const MCSchedModel &model = function.getSubtarget().getSchedModel();
    if (skipFunction(function.getFunction()) || !model.hasInstrSchedModel() || model.isOutOfOrder())
      return false;
    MachineSchedContext context;
    context.MF = &function;
    context.MLI = &getAnalysis<MachineLoopInfoWrapperPass>().getLI();
    context.AA = &getAnalysis<AAResultsWrapperPass>().getAAResults();
    if (registers == Registers::Virtual)
      context.LIS = &getAnalysis<LiveIntervalsWrapperPass>().getLIS();
    const MachineBlockFrequencyInfo &frequencies = getAnalysis<MachineBlockFrequencyInfoWrapperPass>().getMBFI();
    double total = 0, effort_per_instruction = 0;
    for (const MachineBasicBlock &block : function)
      total += frequencies.getBlockFreqRelativeToEntryBlock(&block) * block.size();

    ScheduleDAGMI scheduler(&context, std::make_unique<Strategy>(effort_per_instruction), !context.LIS);
    for (MachineBasicBlock &block : function) {
      const double share = frequencies.getBlockFreqRelativeToEntryBlock(&block) / total;
      effort_per_instruction = effort_for_function * share;
      schedule_regions(block, scheduler);
      if (registers == Registers::Allocated)
        scheduler.fixupKills(block);
    }
    return true;
  }
};

} // namespace

Pass *create_rescheduler(Registers registers) {
  if (registers == Registers::Virtual)
    return new Rescheduler<Registers::Virtual>;
  return new Rescheduler<Registers::Allocated>;
}

} // namespace rvx::compiler
