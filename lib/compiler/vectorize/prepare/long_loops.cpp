#include "vectorize/analysis/walks.h"
#include "vectorize/prepare/prepare.h"
#include "workgroup/primitives.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

/// Private memory would lose its interleaving if its address went to a function.
bool can_move(const Loop &loop) {
  return none_of(loop.blocks(), [](BasicBlock *block) {
    return any_of(*block, [](Instruction &instruction) {
      const Value *address = getLoadStorePointerOperand(&instruction);
      return primitive_of(instruction) || (address && is_private(address));
    });
  });
}

/// A function that runs a copy of the loop, and returns the values of its exit's phis as a struct.
Function *copy_into_function(const Loop &loop, SetVector<Value *> &inputs) {
  Function &caller = *loop.getHeader()->getParent();
  const auto note = [&](Value *value) {
    if (isa<Argument>(value) || (isa<Instruction>(value) && !loop.contains(cast<Instruction>(value))))
      inputs.insert(value);
  };
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block)
      for_each(instruction.operand_values(), note);
  BasicBlock *exit = loop.getUniqueExitBlock();
  SmallVector<Value *> outputs;
  for (PHINode &phi : exit->phis())
    for_each(cast<PHINode>(outputs.emplace_back(&phi))->operand_values(), note);

  const auto types_of = [](ArrayRef<Value *> values) {
    return to_vector(map_range(values, [](Value *value) { return value->getType(); }));
  };
  Type *result_type = StructType::get(caller.getContext(), types_of(outputs));
  Function *function = Function::Create(FunctionType::get(result_type, types_of(inputs.getArrayRef()), false),
                                        GlobalValue::InternalLinkage, "long_loop", caller.getParent());
  function->addFnAttrs(AttrBuilder(caller.getContext(), caller.getAttributes().getFnAttrs()));
  function->removeFnAttr(Attribute::NoInline);
  function->removeFnAttr(Attribute::Memory);
  function->addFnAttr(long_loop_mark);

  ValueToValueMapTy map;
  for (auto [input, parameter] : zip(inputs, function->args()))
    map[input] = &parameter;
  IRBuilder<> builder(BasicBlock::Create(caller.getContext(), "", function));
  map[loop.getLoopPreheader()] = builder.GetInsertBlock();
  SmallVector<BasicBlock *> copies;
  for (BasicBlock *block : loop.blocks())
    map[block] = copies.emplace_back(CloneBasicBlock(block, map, "", function));
  builder.CreateBr(cast<BasicBlock>(map[loop.getHeader()]));
  builder.SetInsertPoint(BasicBlock::Create(caller.getContext(), "", function));
  map[exit] = copies.emplace_back(builder.GetInsertBlock());
  for (Value *&output : outputs)
    output = builder.Insert(cast<PHINode>(output)->clone());
  remapInstructionsInBlocks(copies, map);
  Value *result = PoisonValue::get(result_type);
  for (const auto &[index, output] : enumerate(outputs))
    result = builder.CreateInsertValue(result, output, index);
  builder.CreateRet(result);
  stripDebugInfo(*function);
  return function;
}

} // namespace

Function *let_run_alone(BasicBlock &header, Alone when) {
  Function &function = *header.getParent();
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  const Loop &loop = *loops.getLoopFor(&header);
  BasicBlock *before = loop.getLoopPreheader(), *exit = loop.getUniqueExitBlock();
  if (!exit || !can_move(loop))
    return nullptr;
  Evolution evolution(function, dominators, loops);
  const SCEV *repeats = evolution.scalars.getBackedgeTakenCount(&loop);
  SCEVExpander expander(evolution.scalars, function.getDataLayout(), "repeats");
  IRBuilder<InstSimplifyFolder> builder(function.getContext(), InstSimplifyFolder(function.getDataLayout()));
  builder.SetInsertPoint(before->getTerminator());
  Value *goes_alone = builder.getFalse();
  if (when.from_iterations != 0 && !isa<SCEVCouldNotCompute>(repeats) &&
      repeats->getType()->getIntegerBitWidth() >= 16 && expander.isSafeToExpandAt(repeats, before->getTerminator())) {
    Value *count = expander.expandCodeFor(repeats, nullptr, before->getTerminator());
    goes_alone = builder.CreateICmpUGE(count, ConstantInt::get(count->getType(), when.from_iterations - 1));
  }
  expander.clear();
  if (when.up_to_active_lanes != 0) {
    Value *active = builder.CreateCall(declare(LaneQuery::Active, function));
    goes_alone = builder.CreateOr(goes_alone, builder.CreateICmpULE(active, builder.getInt64(when.up_to_active_lanes)));
  }
  if (isa<Constant>(goes_alone))
    return nullptr;
  SetVector<Value *> inputs;
  Function *alone = copy_into_function(loop, inputs);

  Instruction *onward = SplitBlockAndInsertIfThen(goes_alone, before->getTerminator(), false);
  onward->setSuccessor(0, exit);
  builder.SetInsertPoint(onward);
  builder.SetCurrentDebugLocation(header.getFirstNonPHI()->getDebugLoc() ? header.getFirstNonPHI()->getDebugLoc()
                                                                         : header.getTerminator()->getDebugLoc());
  Value *results = builder.CreateCall(alone, inputs.getArrayRef());
  for (const auto &[index, phi] : enumerate(exit->phis()))
    phi.addIncoming(builder.CreateExtractValue(results, index), onward->getParent());
  return alone;
}

} // namespace rvx::compiler::lanes
