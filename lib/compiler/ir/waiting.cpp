// A poll is a read that may see what another work-item has just written: an atomic or volatile access to memory that
// is not private, inline assembly, or a call that may reach one. Programs for OpenCL 1.x also poll with plain loads,
// next to an atomic or a fence that keeps the load in the loop. A struct's copy or another call may do the loading.
//
// A loop is taken to wait unless one of these holds:
// - No poll in it has any influence on whether it ends, through values, branches or memory.
// - It is a retry loop (see retry.h).
// - It passes a work-group barrier in every iteration, so all other work-items run in between.
// Two kinds of plain load are not polls: one that reads a new address in every iteration, and the bound of a counter.
#include "ir/waiting.h"

#include "ir/device_builtins.h"
#include "ir/flow.h"
#include "ir/primitives.h"
#include "ir/reach.h"
#include "ir/retry.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

using namespace PatternMatch;

void add_callees(const Instruction &instruction, FunctionSet &functions) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  // A built-in with vector forms only computes, even if its assembly is volatile.
  if (!call || call->isInlineAsm() || call->hasFnAttr(drives_dma_attribute) || has_vector_forms(*call))
    return;
  if (Function *callee = call->getCalledFunction())
    functions.insert(callee);
  else
    for (Function &function : *const_cast<Module *>(call->getModule()))
      if (function.hasAddressTaken())
        functions.insert(&function);
}

/// The functions that may run during one of `callers`.
template <typename Instructions>
FunctionSet called_by(const Instructions &callers) {
  FunctionSet functions;
  for (const Instruction &caller : callers)
    add_callees(caller, functions);
  for (size_t next = 0; next < functions.size(); ++next)
    for (const Instruction &instruction : instructions(*functions[next]))
      add_callees(instruction, functions);
  return functions;
}

const Value *object_of(const Value *pointer) { return getUnderlyingObject(pointer, 0); }

bool is_shared_load(const Value &value) {
  const auto *load = dyn_cast<LoadInst>(&value);
  return load && !isa<AllocaInst>(object_of(load->getPointerOperand())) &&
         !load->hasMetadata(LLVMContext::MD_invariant_load);
}

bool is_plain_shared_load(const Value &value) { return is_shared_load(value) && cast<LoadInst>(value).isSimple(); }

bool is_poll_or_fence(const Instruction &instruction) {
  if (const auto *call = dyn_cast<CallInst>(&instruction))
    return (call->isInlineAsm() && !call->doesNotAccessMemory()) || call->isVolatile();
  return isa<AtomicRMWInst, AtomicCmpXchgInst, FenceInst>(instruction) ||
         (is_shared_load(instruction) && !is_plain_shared_load(instruction));
}

bool synchronises(const Instruction &instruction) {
  return is_poll_or_fence(instruction) || any_of(called_by(ArrayRef(&instruction, 1)), [](const Function *callee) {
           return any_of(instructions(*callee), is_poll_or_fence);
         });
}

/// Whether it is a call that may pass data through memory.
bool is_memory_call(const Instruction &instruction) {
  return isa<CallInst>(instruction) && !primitive_of(instruction) && !isAssumeLikeIntrinsic(&instruction);
}

/// The pointers to shared memory that a plain load or a call may read through.
SmallVector<const Value *, 2> addresses_read(const Instruction &instruction) {
  if (is_plain_shared_load(instruction))
    return {getLoadStorePointerOperand(&instruction)};
  SmallVector<const Value *, 2> addresses;
  if (is_memory_call(instruction))
    for (const Use &argument : cast<CallInst>(instruction).args())
      if (argument->getType()->isPointerTy() && !isa<AllocaInst>(object_of(argument)) &&
          !cast<CallInst>(instruction).onlyWritesMemory(argument.getOperandNo()))
        addresses.push_back(argument);
  return addresses;
}

bool may_overlap(const Value *a, const Value *b) {
  const Value *one = object_of(a), *other = object_of(b);
  const auto space = [](const Value *object) -> unsigned {
    const unsigned declared = object->getType()->getPointerAddressSpace();
    return declared == ConstantSpace                              ? GlobalSpace
           : declared == PrivateSpace && !isa<AllocaInst>(object) ? GenericSpace
                                                                  : declared;
  };
  if (isa<AllocaInst, GlobalVariable>(one) && isa<AllocaInst, GlobalVariable>(other))
    return one == other;
  return space(one) == space(other) || space(one) == GenericSpace || space(other) == GenericSpace;
}

/// Taint analysis for one loop: starting from its polls, it follows values, branches and memory, and sees whether they
/// reach a branch that leaves the loop.
class PollInfluence {
public:
  PollInfluence(const Loop &loop, const LoopInfo &loops, const DominatorTree &dominators)
      : loop(loop), loops(loops), dominators(dominators) {
    loop.getLoopLatches(latches);
    for (BasicBlock *block : loop.blocks())
      append_range(body, make_pointer_range(*block));
  }

  bool reaches_an_exit() {
    for (const Instruction *instruction : body) {
      if (primitive_of(*instruction) == Primitive::Barrier && runs_in_every_iteration(*instruction))
        return false;
      if (synchronises(*instruction))
        pending.push_back(instruction);
    }
    if (pending.empty())
      return false;
    for (const Instruction *instruction : body)
      if (any_of(addresses_read(*instruction), [&](const Value *address) { return !advances(*address); }))
        pending.push_back(instruction);

    while (!pending.empty()) {
      const Instruction &instruction = *pending.pop_back_val();
      if (!loop.contains(&instruction) || is_counted_test(instruction) || !influenced.insert(&instruction).second)
        continue;
      if (instruction.isTerminator() && loop.isLoopExiting(instruction.getParent()))
        return true;
      for (const User *user : instruction.users())
        pending.push_back(cast<Instruction>(user));
      if (instruction.isTerminator() && instruction.getNumSuccessors() > 1)
        follow_branch(instruction);
      if (isa<StoreInst>(instruction) || (is_memory_call(instruction) && instruction.mayWriteToMemory()))
        follow_write(getLoadStorePointerOperand(&instruction));
    }
    return false;
  }

private:
  bool runs_in_every_iteration(const Instruction &instruction) const {
    return all_of(latches, [&](BasicBlock *latch) { return dominators.dominates(instruction.getParent(), latch); });
  }

  /// Whether `value` is an induction variable of the loop, or is computed from one and from loop invariants, as
  /// `&a[2 * i]` is.
  bool advances(const Value &value) const {
    const auto only_changing_operand = [&](const Value *step) -> const Value * {
      const auto *operation = dyn_cast_or_null<Instruction>(step);
      if (!operation || !(isa<CastInst, GetElementPtrInst, OverflowingBinaryOperator>(operation) ||
                          match(operation, m_DisjointOr(m_Value(), m_Value()))))
        return nullptr;
      const auto changing = to_vector(
          make_filter_range(operation->operand_values(), [&](const Value *v) { return !loop.isLoopInvariant(v); }));
      return changing.size() == 1 ? changing.front() : nullptr;
    };
    const auto *counter = dyn_cast<PHINode>(&value);
    if (counter)
      return counter->getParent() == loop.getHeader() && all_of(latches, [&](BasicBlock *latch) {
               return only_changing_operand(counter->getIncomingValueForBlock(latch)) == counter;
             });
    const Value *source = only_changing_operand(&value);
    return source && advances(*source);
  }

  /// Whether `bound` comes only from plain loads of one address, as in `i < *count`. LLVM cannot hoist such a load out
  /// of a loop that has an atomic, but that does not make it a poll.
  static bool is_reloaded_bound(const Value &bound) {
    SmallSetVector<const Value *, 4> sources, addresses;
    sources.insert(&bound);
    for (size_t next = 0; next < sources.size(); ++next) {
      const Value *source = sources[next];
      if (isa<CastInst, PHINode>(source))
        sources.insert(cast<User>(source)->value_op_begin(), cast<User>(source)->value_op_end());
      else if (is_plain_shared_load(*source))
        addresses.insert(getLoadStorePointerOperand(source));
      else
        return false;
    }
    return addresses.size() == 1;
  }

  bool is_counted_test(const Instruction &test) const {
    return isa<ICmpInst>(test) && any_of(seq(2U), [&](unsigned side) {
             const Value *counter = test.getOperand(side);
             return advances(*counter) && !influenced.contains(counter) &&
                    is_reloaded_bound(*test.getOperand(1 - side));
           });
  }

  /// A branch decides what the phis after it choose, and whether the code after it runs.
  void follow_branch(const Instruction &branch) {
    const SmallVector<BasicBlock *> sides(successors(const_cast<BasicBlock *>(branch.getParent())));
    // However often an inner retry loop repeats, it comes to its exit. Only the values that it leaves may differ.
    if (const Loop *inner = loops.getLoopFor(branch.getParent()); inner != &loop && is_retry_loop(*inner))
      if (BasicBlock *exit = inner->getUniqueExitBlock()) {
        for (const BasicBlock *block : inner->blocks())
          for (const Instruction &instruction : *block)
            pending.push_back(&instruction);
        return append_range(pending, make_pointer_range(exit->phis()));
      }
    const auto ends_iteration = [&](BasicBlock *block) { return block == loop.getHeader() || !loop.contains(block); };
    for (const BasicBlock *block : blocks_after(sides, ends_iteration))
      for (const Instruction &instruction : *block)
        if (isa<PHINode>(instruction) ? block != loop.getHeader() || latches.size() > 1
                                      : (instruction.isTerminator() || instruction.mayWriteToMemory()) &&
                                            !runs_in_every_iteration(instruction))
          pending.push_back(&instruction);
  }

  /// Taints the reads that may see a tainted write. A null `address` may be anywhere.
  void follow_write(const Value *address) {
    for (const Instruction *reader : body)
      if (const auto *load = dyn_cast<LoadInst>(reader)) {
        if (!load->hasMetadata(LLVMContext::MD_invariant_load) &&
            (!address || may_overlap(address, load->getPointerOperand())))
          pending.push_back(load);
      } else if (is_memory_call(*reader) && reader->mayReadFromMemory()) {
        pending.push_back(reader);
      }
  }

  const Loop &loop;
  const LoopInfo &loops;
  const DominatorTree &dominators;
  SmallVector<BasicBlock *> latches;
  SmallVector<const Instruction *> body, pending;
  SmallPtrSet<const Value *, 16> influenced;
};

/// A cycle with several entries is not analysed: any poll in it counts.
bool cycle_synchronises(const BackEdge &edge) {
  const auto never = [](BasicBlock *) { return false; };
  const BlockSet before = blocks_before(edge.first, never);
  return any_of(blocks_after(edge.second, never),
                [&](BasicBlock *block) { return before.contains(block) && any_of(*block, synchronises); });
}

} // namespace

SmallSetVector<BackEdge, 4> waiting_edges(Function &function) {
  SmallSetVector<BackEdge, 4> waiting;
  if (function.isDeclaration())
    return waiting;
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> edges;
  FindFunctionBackedges(function, edges);
  for (const auto &[from, to] : edges) {
    const BackEdge edge(const_cast<BasicBlock *>(from), const_cast<BasicBlock *>(to));
    const Loop *loop = dominators.dominates(to, from) ? loops.getLoopFor(to) : nullptr;
    if (loop ? !is_retry_loop(*loop) && PollInfluence(*loop, loops, dominators).reaches_an_exit()
             : cycle_synchronises(edge))
      waiting.insert(edge);
  }
  return waiting;
}

bool may_wait(Function &function) {
  const auto waits = [](Function *callee) {
    return !waiting_edges(*callee).empty() ||
           (called_by(instructions(*callee)).contains(callee) && any_of(instructions(*callee), synchronises));
  };
  return waits(&function) || any_of(called_by(instructions(function)), waits);
}

void print_waiting(raw_ostream &out, Function &function) {
  out << function.getName() << (may_wait(function) ? ": may wait\n" : ": never waits\n");
  for (const auto &[from, to] : waiting_edges(function))
    out << "  on the edge from %" << from->getName() << " to %" << to->getName() << '\n';
}

} // namespace rvx::compiler
