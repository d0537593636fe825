#include "summary/summary.h"

#include "pipeline/calls.h"
#include "pipeline/pipeline.h"
#include "summary/sweep.h"
#include "summary/terms.h"
#include "workgroup/builtins.h"
#include "workgroup/inlining.h"
#include "workgroup/item_function.h"
#include "workgroup/regions.h"
#include "workgroup/uniformity.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

constexpr uint64_t max_instructions = 100'000;
/// Dependence tests take time in proportion to the product of two kernels' accesses.
constexpr size_t max_accesses = 96;

/// The values that a pointer may be derived from.
SmallVector<Value *> origins_of(Value *pointer) {
  SetVector<Value *> seen;
  SmallVector<Value *> origins;
  seen.insert(pointer);
  for (size_t next = 0; next < seen.size(); ++next) {
    Value *value = seen[next];
    if (isa<GEPOperator, AddrSpaceCastOperator>(value))
      seen.insert(cast<User>(value)->getOperand(0));
    else if (isa<PHINode, SelectInst>(value))
      seen.insert(cast<User>(value)->value_op_begin() + isa<SelectInst>(value), cast<User>(value)->value_op_end());
    else
      origins.push_back(value);
  }
  return origins;
}

bool is_contracted_sum(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return call && call->getIntrinsicID() == Intrinsic::fmuladd && isa<PHINode, LoadInst>(call->getArgOperand(2)) &&
         any_of(successors(call->getParent()),
                [&](const BasicBlock *next) { return isPotentiallyReachable(next, call->getParent()); });
}

class AccessFinder {
public:
  AccessFinder(Function &kernel, const KernelInfo &info, fusion::Summary &summary)
      : kernel(kernel), info(info), summary(summary), terms(kernel, info, summary) {}

  void run(PHINode *sweep_counter) {
    summary.is_sweep = sweep_counter != nullptr;
    summary.sweep_counter = sweep_counter ? terms.term_of(sweep_counter) : 0;
    for (Instruction &instruction : instructions(kernel))
      if (summary.obstacle.empty())
        visit(instruction);
    if (summary.accesses.size() <= max_accesses)
      return;
    std::map<uint32_t, fusion::Access> wholes;
    for (const fusion::Access &access : summary.accesses) {
      fusion::Access &whole = wholes.try_emplace(access.argument, anywhere_in(access.argument)).first->second;
      whole.reads |= access.reads;
      whole.writes |= access.writes;
    }
    summary.accesses.assign(make_second_range(wholes).begin(), make_second_range(wholes).end());
  }

private:
  fusion::Access anywhere_in(uint32_t argument) {
    return {.argument = argument, .offset = terms.unknown(64), .bytes = 1};
  }

  void visit(Instruction &instruction) {
    const auto size_of = [&](const Value *value) { return kernel.getDataLayout().getTypeStoreSize(value->getType()); };
    summary.has_loose_math |= isa<FPMathOperator>(instruction) && instruction.getFastMathFlags().any();
    summary.has_contracted_sum |= is_contracted_sum(instruction);
    if (auto *load = dyn_cast<LoadInst>(&instruction))
      add(instruction, load->getPointerOperand(), size_of(load), true, false);
    else if (auto *store = dyn_cast<StoreInst>(&instruction))
      add(instruction, store->getPointerOperand(), size_of(store->getValueOperand()), false, true);
    else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction))
      add(instruction, instruction.getOperand(0), size_of(instruction.getOperand(1)), true, true);
    else if (auto *block = dyn_cast<MemIntrinsic>(&instruction))
      visit_block_operation(*block);
    else if (auto *call = dyn_cast<CallBase>(&instruction))
      visit_call(*call);
  }

  void visit_block_operation(MemIntrinsic &block) {
    const auto *length = dyn_cast<ConstantInt>(block.getLength());
    const uint64_t bytes = length ? length->getZExtValue() : 0;
    add(block, block.getRawDest(), bytes, false, true);
    if (auto *transfer = dyn_cast<MemTransferInst>(&block))
      add(block, transfer->getRawSource(), bytes, true, false);
  }

  void visit_call(CallBase &call) {
    const Function *callee = call.getCalledFunction();
    if (!callee) {
      if (!call.isInlineAsm() || call.mayHaveSideEffects() || call.mayReadFromMemory())
        summary.obstacle = "it has assembly code or calls through a pointer";
    } else if (callee->isIntrinsic()) {
      if (!cast<IntrinsicInst>(call).isAssumeLikeIntrinsic() && call.mayReadOrWriteMemory())
        summary.obstacle = "it calls " + callee->getName().str();
    } else if (!callee->isDeclaration()) {
      summary.obstacle = "it is recursive or too large to analyse";
    } else if (callee->getName() == "__rvx_program_globals") {
      summary.obstacle = "it uses program-scope variables";
    } else if (callee->getName() == "__rvx_read_csr") {
      summary.obstacle = "it reads a CSR";
    } else if (!is_work_item_builtin(callee->getName())) {
      summary.obstacle = "it calls " + quoted_name(*callee);
    }
  }

  /// The image whose pixels' address `value` is, as the library loads it from the image's descriptor.
  llvm::Argument *image_of(Value *value) const {
    if (auto *conversion = dyn_cast<IntToPtrInst>(value))
      value = conversion->getOperand(0);
    auto *load = dyn_cast<LoadInst>(value);
    auto *argument =
        load ? dyn_cast<llvm::Argument>(load->getPointerOperand()->stripInBoundsConstantOffsets()) : nullptr;
    return argument && info.arguments[argument->getArgNo()].kind == ArgumentKind::Image ? argument : nullptr;
  }

  /// `bytes` is 0 if it is not known.
  void add(Instruction &instruction, Value *pointer, uint64_t bytes, bool reads, bool writes) {
    if (pointer->getType()->getPointerAddressSpace() == LocalSpace)
      return;
    const SmallVector<Value *> origins = origins_of(pointer);
    for (Value *origin : origins) {
      auto *variable = dyn_cast<GlobalVariable>(origin);
      if (isa<AllocaInst, UndefValue>(origin) || origin->getType()->getPointerAddressSpace() == LocalSpace ||
          (variable && variable->isConstant() && !writes))
        continue;
      auto *argument = isa<llvm::Argument>(origin) ? cast<llvm::Argument>(origin) : image_of(origin);
      if (!argument) {
        summary.obstacle = "it uses a pointer that does not come from an argument";
        return;
      }
      const ArgumentKind kind = info.arguments[argument->getArgNo()].kind;
      if (kind == ArgumentKind::Value || (kind == ArgumentKind::Image && argument == origin))
        continue;
      fusion::Access access = anywhere_in(argument->getArgNo());
      if (origins.size() == 1 && argument == origin && bytes != 0)
        access = {access.argument,        reads, writes,
                  terms.term_of(pointer), bytes, terms.guards_of(*instruction.getParent())};
      access.reads = reads;
      access.writes = writes;
      summary.accesses.push_back(std::move(access));
      summary.synchronizes |= instruction.isAtomic() || instruction.isVolatile();
    }
  }

  Function &kernel;
  const KernelInfo &info;
  fusion::Summary &summary;
  TermBuilder terms;
};

/// It uses the kernel up.
Expected<bool> may_skip_barriers(Function &kernel, const KernelInfo &info, const Target &target) {
  auto item = make_item_function(kernel, info, target, {.local_size = {sub_group_size, 2, 2}});
  if (!item)
    return item.takeError();
  mark_invariant_loads(*item->function);
  const SmallVector<CallInst *> barriers = calls_of(*item->function, Primitive::Barrier);
  isolate_stops(*item->function, barriers);
  return GroupUniformity(*item->function, barriers).may_return_early();
}

} // namespace

Outcome<fusion::Summary> make_summary(Session &session, const SummaryJob &job) {
  const KernelInfo &info = job.kernel.info;
  if (info.uses_printf)
    return fusion::Summary{.obstacle = "it calls printf, whose order would change"};
  const Outcome<ModulePointer> program = open_program(session, job.kernel.bitcode);
  if (!program)
    return tl::make_unexpected(program.error());
  Expected<Function *> kernel = extract_kernel(**program, info.name, session.target);
  if (!kernel)
    return session.fail(kernel.takeError());
  Expected<Machine> machine = Machine::get(session.target, {});
  if (!machine)
    return session.fail(machine.takeError());

  expose_structure(**kernel, *machine);
  fusion::Summary summary{.instructions = (*kernel)->getInstructionCount()};
  PHINode *counter = find_sweep(**kernel);
  inline_all(**kernel, max_instructions, SlowPaths::Inline);
  EliminateUnreachableBlocks(**kernel);
  AccessFinder(**kernel, info, summary).run(counter);
  if (!summary.obstacle.empty())
    return fusion::Summary{.obstacle = summary.obstacle};
  Expected<bool> skips = may_skip_barriers(**kernel, info, session.target);
  if (!skips)
    return session.fail(skips.takeError());
  summary.may_skip_barriers = *skips;
  return summary;
}

} // namespace rvx::compiler
