// In `for (;;) if (c) { f(); break; }` the call is in the loop as the source has it, and a sub-group function there
// sees only the work-items that leave in that iteration. But no path leads from it back to the header, so to LLVM it
// lies after the loop, where all work-items have met again. Jump threading does the same to the call in
// `if (c) { f(); done = 1; }`.
//
// So every exit from the loop that follows such a call is routed through one block at the end of the iteration, which
// then repeats or leaves. That makes the call part of the loop for LLVM too. The block has a convergent call, and LLVM
// threads no jump through one of those.
//
// Legal when: always, for the values that one work-item computes, since each takes the same path as before. Which
// blocks belong to a loop is taken from their order only in a function that came straight from Clang. In any other,
// such as one from SPIR-V, a loop is the blocks that lead back to its header.
#include "workgroup/convergence.h"

#include "attributes.h"
#include "ir/flow.h"
#include "ir/reach.h"
#include "workgroup/builtins.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

using namespace PatternMatch;

bool is_marked(const BasicBlock &block, StringRef mark) { return block.getTerminator()->hasMetadata(mark); }

/// The metadata that says what Clang's name for the block tells about the source; empty for most blocks. A name without
/// a dot is taken for a label, since Clang's own names have one (`for.cond`). The exceptions are the entry, the return,
/// and the blocks that end the lifetimes of variables. Those are named `cleanup`, as a label may be too.
StringRef mark_for(const BasicBlock &block) {
  const StringRef name = block.getName();
  if (name.starts_with("cleanup") && match(&block.front(), m_Intrinsic<Intrinsic::lifetime_end>()))
    return "";
  // A `while` has one start: its condition, or its body if Clang left the condition out.
  if (name.starts_with("while.body") && block.getPrevNode()->getName().starts_with("while.cond"))
    return "";
  return StringSwitch<StringRef>(name)
      .StartsWith("for.cond.cleanup", "")
      .StartsWith("for.cond", loop_start_metadata)
      .StartsWith("while.cond", loop_start_metadata)
      .StartsWith("while.body", loop_start_metadata)
      .StartsWith("for.end", loop_end_metadata)
      .StartsWith("while.end", loop_end_metadata)
      .Default(name.empty() || name.contains('.') ? "" : label_metadata);
}

bool precedes(const DILocation *a, const DILocation *b) {
  return a && b && a->getFile() == b->getFile() &&
         std::pair(a->getLine(), a->getColumn()) < std::pair(b->getLine(), b->getColumn());
}

class IterationJoiner {
public:
  IterationJoiner(Function &function, const FunctionSet &sub_group_users)
      : function(function), sub_group_users(sub_group_users) {}

  void run() {
    EliminateUnreachableBlocks(function);
    analyse();
    SmallVector<std::pair<BasicBlock *, BasicBlock *>> extents;
    for (const Loop *loop : loops.getLoopsInPreorder())
      extents.emplace_back(loop->getHeader(), last_block_in_source(*loop));
    // Clang puts a function's only `ret` in the block of its `return`, which may be in a loop. Only an edge can be
    // rerouted, so the `ret` gets a block of its own.
    for (BasicBlock *block : to_vector(make_pointer_range(function)))
      if (isa<ReturnInst>(block->getTerminator()))
        SplitBlock(block, block->getTerminator(), &dominators);
    for (const auto &[header, last] : reverse(extents)) {
      assert(loops.getLoopFor(header) && "rerouting one loop must not break up another");
      if (join_iteration_ends(*loops.getLoopFor(header), last))
        analyse();
    }
  }

private:
  void analyse() {
    dominators.recalculate(function);
    loops.releaseMemory();
    loops.analyze(dominators);
  }

  /// The function that `instruction` calls, if that is a sub-group function or leads to one.
  const Function *sub_group_callee(const Instruction &instruction) const {
    const auto *call = dyn_cast<CallInst>(&instruction);
    Function *callee = call ? call->getCalledFunction() : nullptr;
    return sub_group_users.contains(callee) ? callee : nullptr;
  }

  /// The last block of the loop's text, which is not always the last that leads back to the header: see
  /// `while (1) { if (c) continue; f(); break; }`. Null if the order of blocks means nothing.
  BasicBlock *last_block_in_source(const Loop &loop) const {
    if (!function.hasFnAttribute(source_order_attribute))
      return nullptr;
    BasicBlock *last = &*find_if(reverse(function), [&](const BasicBlock &block) { return loop.contains(&block); });
    if (!is_marked(*loop.getHeader(), loop_start_metadata))
      return last;
    const Loop::LocRange text = loop.getLocRange();
    SmallVector<BasicBlock *> inner_starts;
    for (BasicBlock &block : make_range(std::next(last->getIterator()), function.end())) {
      const auto leads_here = [&](BasicBlock *start) { return dominators.dominates(start, &block); };
      if (!leads_here(loop.getHeader()) || is_marked(block, label_metadata) || calls_after(text, block))
        break;
      if (is_marked(block, loop_end_metadata)) {
        // It ends the latest inner loop that leads to it, or else this one.
        while (!inner_starts.empty() && !leads_here(inner_starts.back()))
          inner_starts.pop_back();
        if (inner_starts.empty())
          break;
        inner_starts.pop_back();
      }
      if (is_marked(block, loop_start_metadata))
        inner_starts.push_back(&block);
      last = &block;
    }
    return last_block_within(text, last);
  }

  /// Whether the block calls a sub-group function on a line after the loop's text. False if the text's end is not
  /// known: LLVM then gives the start as the end, as when a `continue` ends a variable's lifetime.
  bool calls_after(const Loop::LocRange &text, const BasicBlock &block) const {
    return precedes(text.getStart(), text.getEnd()) && any_of(block, [&](const Instruction &call) {
             return sub_group_callee(call) && precedes(text.getEnd(), call.getDebugLoc());
           });
  }

  /// A label may be inside the loop or after it. Lines and columns tell, unless the whole loop comes from one macro.
  BasicBlock *last_block_within(const Loop::LocRange &text, BasicBlock *last) const {
    for (BasicBlock &block : make_range(std::next(last->getIterator()), function.end())) {
      // Later code may have a line of the loop too: the `ret` has that of a `return`.
      if (calls_after(text, block))
        break;
      for (const Instruction &instruction : block)
        if (precedes(text.getStart(), instruction.getDebugLoc()) && precedes(instruction.getDebugLoc(), text.getEnd()))
          last = &block;
    }
    return last;
  }

  /// The loop's blocks, and those up to `last` that are on a way out of it and lead to a sub-group function.
  BlockSet body_of(const Loop &loop, BasicBlock *last) const {
    BasicBlock *header = loop.getHeader();
    BlockSet body(loop.block_begin(), loop.block_end()), in_source;
    // A block that can also be reached from outside the loop, by a `goto`, is no part of any iteration.
    const auto is_inside = [&](BasicBlock *block) { return body.contains(block) || in_source.contains(block); };
    if (last)
      for (BasicBlock &block : make_range(header->getIterator(), std::next(last->getIterator())))
        if (!loop.contains(&block))
          in_source.insert(&block);
    while (in_source.remove_if([&](BasicBlock *block) { return !all_of(predecessors(block), is_inside); }))
      continue;
    const auto calling = to_vector(make_filter_range(in_source, [&](BasicBlock *block) {
      return any_of(*block, [&](const Instruction &instruction) { return sub_group_callee(instruction); });
    }));
    for (BasicBlock *block : blocks_before(calling, [&](BasicBlock *block) { return !in_source.contains(block); }))
      if (in_source.contains(block))
        body.insert(block);
    return body;
  }

  /// Whether this is a call of a sub-group function that LLVM might move out of the loop. It cannot move a built-in
  /// that runs in every iteration and is in no inner loop.
  bool may_move(const Instruction &instruction, const Loop &loop) const {
    const Function *callee = sub_group_callee(instruction);
    if (!callee)
      return false;
    const BasicBlock *block = instruction.getParent();
    return !callee->isDeclaration() || loops.getLoopFor(block) != &loop ||
           any_of(predecessors(loop.getHeader()),
                  [&](BasicBlock *from) { return loop.contains(from) && !dominators.dominates(block, from); });
  }

  /// Routes the loop's back edges, and its exits after a sub-group function, through one block. False if it needs none.
  bool join_iteration_ends(const Loop &loop, BasicBlock *last) {
    BasicBlock *header = loop.getHeader();
    const BlockSet body = body_of(loop, last);
    const auto movable = to_vector(make_filter_range(body, [&](BasicBlock *block) {
      return any_of(*block, [&](const Instruction &instruction) { return may_move(instruction, loop); });
    }));
    if (movable.empty())
      return false;
    BlockSet later(movable.begin(), movable.end());
    for (size_t next = 0; next < later.size(); ++next)
      for (BasicBlock *to : successors(later[next]))
        if (to != header && body.contains(to))
          later.insert(to);

    MapVector<BasicBlock *, BlockSet> sources; // by the block that they go to
    for (BasicBlock *from : body)
      for (BasicBlock *to : successors(from))
        if (to == header || (later.contains(from) && !body.contains(to)))
          sources[to].insert(from);
    demote_to_stack(body, to_vector(make_first_range(sources)));
    route_through_one_block(loop, sources);
    return true;
  }

  /// The new edges would break the SSA form, so the values that cross them go to the stack. The optimiser promotes them
  /// again.
  static void demote_to_stack(const BlockSet &body, ArrayRef<BasicBlock *> targets) {
    for (BasicBlock *target : targets)
      for (PHINode *phi : to_vector(make_pointer_range(target->phis())))
        DemotePHIToStack(phi);
    SmallVector<Instruction *> leaving;
    for (BasicBlock *block : body)
      for (Instruction &value : *block)
        if (any_of(value.users(), [&](User *user) { return !body.contains(cast<Instruction>(user)->getParent()); }))
          leaving.push_back(&value);
    for (Instruction *value : leaving)
      DemoteRegToStack(*value);
  }

  /// The new blocks come just before the header, which keeps them within the extent of any loop around this one.
  void route_through_one_block(const Loop &loop, const MapVector<BasicBlock *, BlockSet> &sources) {
    BasicBlock *header = loop.getHeader();
    MDNode *hints = loop.getLoopID();
    loop.setLoopID(nullptr);
    IRBuilder<> builder(&function.getEntryBlock().front());
    builder.SetCurrentDebugLocation({});
    Value *destination = builder.CreateAlloca(builder.getInt32Ty());
    BasicBlock *end = BasicBlock::Create(builder.getContext(), "round.end", &function, header);
    builder.SetInsertPoint(end);
    builder.CreateCall(function.getParent()->getOrInsertFunction(iteration_end_builtin, builder.getVoidTy()))
        ->setConvergent();
    SwitchInst *choice = builder.CreateSwitch(builder.CreateLoad(builder.getInt32Ty(), destination), header);
    choice->setMetadata(LLVMContext::MD_loop, hints);
    for (const auto &[to, blocks] : sources) {
      ConstantInt *number = builder.getInt32(to == header ? 0 : choice->getNumCases() + 1);
      if (to != header)
        choice->addCase(number, to);
      builder.SetInsertPoint(BasicBlock::Create(builder.getContext(), "round.way", &function, end));
      builder.CreateStore(number, destination);
      builder.CreateBr(end);
      for (BasicBlock *from : blocks)
        from->getTerminator()->replaceSuccessorWith(to, builder.GetInsertBlock());
    }
  }

  Function &function;
  const FunctionSet &sub_group_users;
  DominatorTree dominators;
  LoopInfo loops;
};

} // namespace

void note_loop_statements(Module &module) {
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr(source_order_attribute);
    for (Argument &argument : function.args())
      argument.setName("");
    for (BasicBlock &block : reverse(function)) { // a mark may depend on the name of the block before
      if (const StringRef mark = mark_for(block); !mark.empty())
        block.getTerminator()->setMetadata(mark, MDNode::get(module.getContext(), {}));
      block.setName("");
      for (Instruction &instruction : block)
        instruction.setName("");
    }
  }
  module.getContext().setDiscardValueNames(true);
}

void keep_iterations_apart(Module &module) {
  const auto is_builtin = [](GlobalValue &global) {
    return isa<Function>(global) && global.isDeclaration() && is_sub_group_function(global.getName());
  };
  FunctionSet users = functions_reaching(module, is_builtin);
  for (Function &builtin : make_filter_range(module, is_builtin))
    users.insert(&builtin);
  for (Function &function : module)
    if (!function.isDeclaration() && users.contains(&function))
      IterationJoiner(function, users).run();
}

} // namespace rvx::compiler
