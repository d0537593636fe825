// Finds every access of a kernel.
//
// Legal when: all that touches memory is a load, a store, an atomic or a memcpy, memmove or memset of the inlined
// kernel, through a pointer that comes from an argument or a variable. Anything else sets Summary::obstacle, and the
// kernel is never fused. The built-in library is trusted to stay within its own tables and arrays.
#include "fusion/summary.h"

#include "attributes.h"
#include "fusion/sweep.h"
#include "fusion/terms.h"
#include "ir/calls.h"
#include "ir/device_builtins.h"
#include "workgroup/builtins.h"
#include "workgroup/inlining.h"
#include "workgroup/item_function.h"
#include "workgroup/regions.h"
#include "workgroup/uniformity.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// Dependence tests take time in proportion to the product of two kernels' accesses. A kernel with more than this is
/// summarised as accessing any part of the arguments that it uses.
constexpr size_t max_accesses = 96;

bool belongs_to_library(const Value &origin) {
  if (const auto *memory = dyn_cast<AllocaInst>(&origin))
    return memory->hasMetadata(library_metadata);
  const auto *table = dyn_cast<GlobalVariable>(&origin);
  return table && table->hasMetadata(library_metadata);
}

/// Empty if the instruction has no line.
std::string place_of(const Instruction &instruction) {
  const DILocation *location = instruction.getDebugLoc();
  if (!location || location->getLine() == 0)
    return "";
  return location->getFilename().str() + ":" + std::to_string(location->getLine());
}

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

class AccessFinder {
public:
  AccessFinder(Function &kernel, const KernelInfo &info, fusion::Summary &summary)
      : kernel(kernel), layout(kernel.getDataLayout()), info(info), summary(summary), terms(kernel, info, summary) {}

  void run(PHINode *sweep_counter) {
    // Fusion takes a sweep's loop to be loop 0 of the summary. Inlining since the counter was found may have put
    // another loop before it.
    summary.is_sweep = sweep_counter && terms.is_in_first_loop(*sweep_counter);
    summary.sweep_counter = sweep_counter ? terms.term_of(sweep_counter) : 0;
    for (Instruction &instruction : instructions(kernel)) {
      visit(instruction);
      if (summary.obstacle.empty())
        continue;
      if (const std::string place = place_of(instruction); !place.empty())
        summary.obstacle += " at " + place;
      return;
    }
    if (summary.own_accesses.size() > max_accesses) {
      summary.own_accesses.clear();
      summary.may_fault = true;
    }
    if (summary.accesses.size() <= max_accesses)
      return;
    std::map<uint32_t, fusion::Access> per_argument;
    for (const fusion::Access &access : summary.accesses) {
      fusion::Access &merged = per_argument.try_emplace(access.argument, anywhere_in(access.argument)).first->second;
      if (merged.place.empty() || (access.writes && !merged.writes))
        merged.place = access.place;
      merged.reads |= access.reads;
      merged.writes |= access.writes;
    }
    summary.accesses.assign(make_second_range(per_argument).begin(), make_second_range(per_argument).end());
  }

private:
  fusion::Access anywhere_in(uint32_t argument) {
    return {.argument = argument, .offset = terms.unknown(layout.getPointerSizeInBits()), .bytes = 1};
  }

  void visit(Instruction &instruction) {
    const auto size_of = [&](const Value *value) { return layout.getTypeStoreSize(value->getType()); };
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
      summary.obstacle = "it has assembly code or calls through a pointer";
    } else if (callee->isIntrinsic()) {
      if (!cast<IntrinsicInst>(call).isAssumeLikeIntrinsic() && call.mayReadOrWriteMemory())
        summary.obstacle = "it calls " + callee->getName().str();
    } else if (callee->hasFnAttribute(whole_attribute)) {
      summary.obstacle = "it calls the device's built-in " + quoted_name(*callee);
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
    const SmallVector<Value *> origins = origins_of(pointer);
    const auto describe = [&](uint32_t argument, bool has_offset) {
      fusion::Access access = anywhere_in(argument);
      if (has_offset && origins.size() == 1 && bytes != 0)
        access = {argument, reads, writes, terms.term_of(pointer), bytes, terms.guards_of(*instruction.getParent())};
      access.place = place_of(instruction);
      access.reads = reads;
      access.writes = writes;
      access.alignment = instruction.isAtomic() ? bytes : 1;
      return access;
    };
    for (Value *origin : origins) {
      if (isa<UndefValue>(origin) || belongs_to_library(*origin))
        continue;
      if (const std::optional<uint64_t> size = variable_bytes(*origin, writes)) {
        if (!is_statically_inside(*pointer, bytes, *size) || instruction.isAtomic()) {
          summary.own_accesses.push_back(describe(0, true));
          summary.own_accesses.back().variable_bytes = std::max<uint64_t>(*size, 1);
        }
        continue;
      }
      auto *argument = isa<llvm::Argument>(origin) ? cast<llvm::Argument>(origin) : image_of(origin);
      if (!argument && origin->getType()->getPointerAddressSpace() == LocalSpace) {
        summary.may_fault = true;
      } else if (!argument) {
        summary.obstacle = "it uses a pointer that does not come from an argument";
      } else if (const ArgumentKind kind = info.arguments[argument->getArgNo()].kind;
                 kind == ArgumentKind::LocalPointer) {
        summary.own_accesses.push_back(describe(argument->getArgNo(), true));
      } else if (kind != ArgumentKind::Image || argument != origin) {
        summary.accesses.push_back(describe(argument->getArgNo(), argument == origin));
        summary.synchronizes |= instruction.isAtomic() || instruction.isVolatile();
      }
    }
  }

  /// The size of a variable that only this launch sees, or that nothing changes. Nothing for any other value.
  std::optional<uint64_t> variable_bytes(const Value &origin, bool writes) const {
    if (const auto *memory = dyn_cast<AllocaInst>(&origin))
      return memory->getAllocationSize(layout).value_or(TypeSize::getZero());
    if (const auto *argument = dyn_cast<llvm::Argument>(&origin); argument && argument->hasByValAttr())
      return argument->getPassPointeeByValueCopySize(layout);
    const auto *variable = dyn_cast<GlobalVariable>(&origin);
    if (variable && (variable->getAddressSpace() == LocalSpace || (variable->isConstant() && !writes)))
      return layout.getTypeAllocSize(variable->getValueType());
    return std::nullopt;
  }

  /// Whether the access is at a constant offset within its variable, so that no launch needs to check it.
  bool is_statically_inside(const Value &pointer, uint64_t bytes, uint64_t size) const {
    APInt offset(layout.getIndexTypeSizeInBits(pointer.getType()), 0);
    const Value *base = pointer.stripAndAccumulateConstantOffsets(layout, offset, true);
    return !isa<GEPOperator, PHINode, SelectInst>(base) && bytes != 0 &&
           offset.uadd_sat(APInt(offset.getBitWidth(), bytes)).ule(size);
  }

  Function &kernel;
  const DataLayout &layout;
  const KernelInfo &info;
  fusion::Summary &summary;
  TermBuilder terms;
};

/// Whether some work-items might return while others go on to a barrier. It erases the kernel. The local size is above
/// 1 in each dimension, so that no local id folds to a constant.
Expected<bool> may_skip_barriers(Function &kernel, const KernelInfo &info, const Target &target) {
  auto item = make_item_function(kernel, info, target, {.local_size = {sub_group_size, 2, 2}});
  if (!item)
    return item.takeError();
  mark_invariant_loads(*item->function);
  const SmallVector<CallInst *> barriers = calls_of(*item->function, Primitive::Barrier);
  isolate_sync_points(*item->function, barriers);
  return GroupUniformity(*item->function, barriers).may_return_early();
}

} // namespace

void mark_library_variables(Function &kernel) {
  if (!kernel.getSubprogram())
    return;
  MDNode *mark = MDNode::get(kernel.getContext(), {});
  for (Function &function : *kernel.getParent()) {
    if (function.getSubprogram())
      continue;
    for (Instruction &instruction : instructions(function)) {
      if (isa<AllocaInst>(instruction))
        instruction.setMetadata(library_metadata, mark);
      for (Value *operand : instruction.operands())
        if (auto *table = dyn_cast<GlobalVariable>(getUnderlyingObject(operand)); table && table->isConstant())
          table->setMetadata(library_metadata, mark);
    }
  }
}

Expected<fusion::Summary> summarize(Function &kernel, const KernelInfo &info, const Target &target) {
  fusion::Summary summary{.instructions = kernel.getInstructionCount()};
  PHINode *counter = find_sweep(kernel);
  inline_all(kernel, max_analysed_instructions, SlowPaths::Inline);
  EliminateUnreachableBlocks(kernel);
  AccessFinder(kernel, info, summary).run(counter);
  if (!summary.obstacle.empty())
    return fusion::Summary{.obstacle = summary.obstacle};
  Expected<bool> skips = may_skip_barriers(kernel, info, target);
  if (!skips)
    return skips.takeError();
  summary.may_skip_barriers = *skips;
  return summary;
}

} // namespace rvx::compiler
