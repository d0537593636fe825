// Legal when: the kernel has one outermost loop, which is left only from its header, carries one counter with a fixed
// step, and has no barrier, collective or private memory that outlives an iteration. The code around the loop has no
// branch and no effect, so it may run again in each iteration.
#include "fusion/sweep.h"

#include "ir/calls.h"
#include "workgroup/builtins.h"

#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

constexpr unsigned max_step_depth = 6;

const Function *builtin_called(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && callee->isDeclaration() && is_work_item_builtin(callee->getName()) ? callee : nullptr;
}

/// A call such as get_global_id, as opposed to a barrier or a collective.
bool is_query(const Instruction &instruction) {
  const Function *builtin = builtin_called(instruction);
  return builtin && overloaded_name(builtin->getName()).starts_with("get_");
}

bool only_computes(const Instruction &instruction) {
  return is_query(instruction) ||
         (!instruction.mayReadOrWriteMemory() && !instruction.mayHaveSideEffects() && !builtin_called(instruction));
}

bool is_invariant(const Value &value, const Loop &loop, unsigned depth = 0) {
  const auto *instruction = dyn_cast<Instruction>(&value);
  if (!instruction || !loop.contains(instruction))
    return true;
  return depth < max_step_depth && !isa<PHINode>(instruction) && !instruction->isIntDivRem() &&
         only_computes(*instruction) &&
         all_of(instruction->operands(), [&](const Value *operand) { return is_invariant(*operand, loop, depth + 1); });
}

Value *hoist(Value *value, const Loop &loop, IRBuilderBase &builder) {
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || !loop.contains(instruction))
    return value;
  Instruction *copy = instruction->clone();
  for (Use &operand : copy->operands())
    operand = hoist(operand, loop, builder);
  return builder.Insert(copy);
}

/// Whether the instruction is fine where it is, given that each iteration will run all the code around the loop.
bool suits_a_sweep(const Instruction &instruction, const Loop &loop) {
  if (isa<AllocaInst>(instruction))
    return any_of(instruction.users(), [&](const User *user) {
      const auto *call = dyn_cast<IntrinsicInst>(user);
      return call && call->getIntrinsicID() == Intrinsic::lifetime_start && loop.contains(call);
    });
  if (loop.contains(&instruction) && instruction.getParent() != loop.getHeader())
    return !builtin_called(instruction) || is_query(instruction);
  return only_computes(instruction) &&
         (loop.contains(&instruction) || !instruction.isTerminator() || instruction.getNumSuccessors() <= 1);
}

} // namespace

void fold_instructions(Function &kernel) {
  const SimplifyQuery query = SimplifyQuery(kernel.getDataLayout()).getWithoutUndef();
  for (Instruction &instruction : instructions(kernel))
    if (Value *simpler = simplifyInstruction(&instruction, query))
      instruction.replaceAllUsesWith(simpler);
}

PHINode *find_sweep(Function &kernel) {
  const DominatorTree tree(kernel);
  const LoopInfo loops(tree);
  if (loops.getTopLevelLoops().size() != 1 ||
      any_of(kernel.args(), [](const Argument &argument) { return argument.hasByValAttr(); }))
    return nullptr;
  const Loop &loop = **loops.begin();
  BasicBlock *header = loop.getHeader(), *latch = loop.getLoopLatch();
  const auto *test = dyn_cast<BranchInst>(header->getTerminator());
  if (!latch || !latch->getSingleSuccessor() || !loop.getLoopPreheader() || loop.getExitingBlock() != header || !test ||
      !isa<ICmpInst>(test->getCondition()) || !hasSingleElement(header->phis()))
    return nullptr;
  PHINode &counter = *header->phis().begin();
  const auto *next = dyn_cast<BinaryOperator>(counter.getIncomingValueForBlock(latch));
  const bool counts = next && next->getOpcode() == Instruction::Add && next->getOperand(0) == &counter &&
                      (next->getType()->isIntegerTy(32) || next->getType()->isIntegerTy(64)) &&
                      is_invariant(*next->getOperand(1), loop);
  return counts && all_of(instructions(kernel), [&](const Instruction &each) { return suits_a_sweep(each, loop); })
             ? &counter
             : nullptr;
}

llvm::Error split_sweep(Function &kernel) {
  PHINode *found = find_sweep(kernel);
  if (!found)
    return createStringError("the kernel '" + kernel.getName() + "' is not one loop");
  PHINode &counter = *found;
  const DominatorTree tree(kernel);
  const LoopInfo loops(tree);
  const Loop &loop = **loops.begin();
  BasicBlock *before = loop.getLoopPreheader(), *latch = loop.getLoopLatch();
  IRBuilder<> builder(before->getTerminator());

  SmallVector<Type *> parameters(kernel.getFunctionType()->params());
  parameters.push_back(builder.getInt64Ty());
  Function *iteration = Function::Create(FunctionType::get(builder.getInt1Ty(), parameters, false), kernel.getLinkage(),
                                         "", kernel.getParent());
  iteration->splice(iteration->end(), &kernel);
  iteration->setSubprogram(kernel.getSubprogram());
  iteration->takeName(&kernel);
  for (Argument &argument : kernel.args())
    argument.replaceAllUsesWith(iteration->getArg(argument.getArgNo()));

  Value *step = hoist(cast<User>(counter.getIncomingValueForBlock(latch))->getOperand(1), loop, builder);
  Value *number = builder.CreateTrunc(iteration->getArg(kernel.arg_size()), counter.getType());
  Value *distance = builder.CreateMul(number, step, "", true, true);
  counter.replaceAllUsesWith(builder.CreateAdd(counter.getIncomingValueForBlock(before), distance, "", true, true));
  counter.eraseFromParent();
  for (BasicBlock &block : *iteration)
    if (&block == latch || isa<ReturnInst>(block.getTerminator()))
      ReplaceInstWithInst(block.getTerminator(),
                          ReturnInst::Create(builder.getContext(), builder.getInt1(&block == latch)));
  kernel.eraseFromParent();
  return llvm::Error::success();
}

} // namespace rvx::compiler
