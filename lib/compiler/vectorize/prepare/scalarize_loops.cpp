// Gives an innermost loop a scalarised copy, which the lanes run one after the other when that is cheaper: because few
// of them are active, or because LLVM's loop vectoriser does better on the copy.
//
// Legal when: the function is in loop-simplify and LCSSA form, and the loop has no barrier or sub-group function and
// does not wait for another work-item, so that it may run to its end while the others stand still. The copy does what
// the loop does, so the tests that choose between the two affect only speed.
#include "attributes.h"
#include "ir/primitives.h"
#include "vectorize/chunk.h"
#include "vectorize/parameters.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr size_t max_exits = 8;
constexpr unsigned min_trip_count_bits = 16; // a loop with a narrower counter is never long

/// Private memory would lose its interleaving if its address went to a function.
bool can_move(const Loop &loop) {
  SmallVector<BasicBlock *> exits;
  loop.getUniqueExitBlocks(exits);
  return !exits.empty() && exits.size() <= max_exits && none_of(loop.blocks(), [](BasicBlock *block) {
    return any_of(*block, [](Instruction &instruction) {
      const Value *address = getLoadStorePointerOperand(&instruction);
      return primitive_of(instruction) || (address && is_private(address));
    });
  });
}

/// By default LLVM handles a loop's last iterations by setting the vector length anew in every iteration, which makes
/// each of them dearer. The copy runs when the loop is long, and is_long allows for a scalar epilogue.
void ask_for_scalar_epilogue(Instruction &back_edge) {
  add_loop_hint(back_edge, "llvm.loop.vectorize.predicate.enable", ConstantInt::getFalse(back_edge.getContext()));
}

/// A function that runs a copy of a loop. It takes the values of the header's phis, then `inputs`. It returns a struct
/// of the values of the phis of all the exits, and then, if there are several exits, the number of the one taken.
struct LoopCopy {
  LoopCopy(const Loop &loop, bool may_be_long) {
    loop.getUniqueExitBlocks(exits);
    const auto note = [&](Value *value) {
      if (isa<Argument>(value) || (isa<Instruction>(value) && !loop.contains(cast<Instruction>(value))))
        inputs.insert(value);
    };
    SmallVector<Type *> parameters, results;
    for (BasicBlock *block : loop.blocks())
      for (Instruction &instruction : *block)
        if (auto *phi = dyn_cast<PHINode>(&instruction); phi && block == loop.getHeader()) {
          parameters.push_back(phi->getType());
          note(phi->getIncomingValueForBlock(loop.getLoopLatch()));
        } else {
          for_each(instruction.operand_values(), note);
        }
    for (BasicBlock *exit : exits)
      for (PHINode &phi : exit->phis()) {
        results.push_back(phi.getType());
        for_each(phi.operand_values(), note);
      }
    for (const Value *input : inputs)
      parameters.push_back(input->getType());

    Function &caller = *loop.getHeader()->getParent();
    LLVMContext &context = caller.getContext();
    if (exits.size() > 1)
      results.push_back(Type::getInt8Ty(context));
    function = Function::Create(FunctionType::get(StructType::get(context, results), parameters, false),
                                GlobalValue::InternalLinkage, "scalarized_loop", caller.getParent());
    function->addFnAttrs(AttrBuilder(context, caller.getAttributes().getFnAttrs()));
    function->removeFnAttr(Attribute::NoInline);
    function->removeFnAttr(Attribute::Memory);
    function->addFnAttr(scalarized_loop_attribute);
    fill(loop, may_be_long);
  }

  /// Ends `block`, which has no terminator, with a call and with branches to the loop's exits.
  void call(BasicBlock &block, SmallVector<Value *> starts, const DebugLoc &line) const {
    IRBuilder<> builder(&block);
    builder.SetCurrentDebugLocation(line);
    append_range(starts, inputs);
    Value *results = builder.CreateCall(function, starts);
    const unsigned last_field = results->getType()->getStructNumElements() - 1;
    for (unsigned field = 0; const auto &[number, exit] : enumerate(exits)) {
      for (PHINode &phi : exit->phis())
        phi.addIncoming(builder.CreateExtractValue(results, field++), builder.GetInsertBlock());
      if (exit == exits.back()) {
        builder.CreateBr(exit);
        break;
      }
      BasicBlock *other = BasicBlock::Create(block.getContext(), "", block.getParent());
      Value *taken = builder.CreateExtractValue(results, last_field);
      builder.CreateCondBr(builder.CreateICmpEQ(taken, builder.getInt8(number)), exit, other);
      builder.SetInsertPoint(other);
    }
  }

  Function *function = nullptr;
  SetVector<Value *> inputs;
  SmallVector<BasicBlock *> exits;

private:
  void fill(const Loop &loop, bool may_be_long) {
    LLVMContext &context = function->getContext();
    ValueToValueMapTy map;
    for (auto [input, parameter] : zip(inputs, drop_begin(function->args(), function->arg_size() - inputs.size())))
      map[input] = &parameter;
    BasicBlock *before = loop.getLoopPreheader(), *entry = BasicBlock::Create(context, "", function);
    map[before] = entry;
    SmallVector<BasicBlock *> copies;
    for (BasicBlock *block : loop.blocks())
      map[block] = copies.emplace_back(CloneBasicBlock(block, map, "", function));
    auto *header = cast<BasicBlock>(map[loop.getHeader()]);
    IRBuilder<> builder(entry);
    builder.CreateBr(header);
    for (auto [phi, start] : zip(header->phis(), function->args()))
      phi.setIncomingValueForBlock(before, &start);

    for (unsigned field = 0; const auto &[number, exit] : enumerate(exits)) {
      map[exit] = copies.emplace_back(BasicBlock::Create(context, "", function));
      builder.SetInsertPoint(copies.back());
      const auto outputs =
          to_vector(map_range(exit->phis(), [&](PHINode &phi) { return builder.Insert(phi.clone()); }));
      Value *result = PoisonValue::get(function->getReturnType());
      for (Value *output : outputs)
        result = builder.CreateInsertValue(result, output, field++);
      if (exits.size() > 1)
        result =
            builder.CreateInsertValue(result, builder.getInt8(number), result->getType()->getStructNumElements() - 1);
      builder.CreateRet(result);
    }
    remapInstructionsInBlocks(copies, map);
    stripDebugInfo(*function);
    Instruction &back_edge = *cast<BasicBlock>(map[loop.getLoopLatch()])->getTerminator();
    if (may_be_long)
      ask_for_scalar_epilogue(back_edge);
    else
      forbid_vectorizing(back_edge);
  }
};

using Builder = IRBuilder<InstSimplifyFolder>;

Value *is_long(Builder &builder, const Loop &loop, ScalarEvolution &evolution, const Scalarization::Length &length) {
  const SCEV *repeats = evolution.getBackedgeTakenCount(&loop);
  Instruction *place = &*builder.GetInsertPoint();
  SCEVExpander expander(evolution, "repeats");
  if (isa<SCEVCouldNotCompute>(repeats) || repeats->getType()->getIntegerBitWidth() < min_trip_count_bits ||
      !expander.isSafeToExpandAt(repeats, place))
    return builder.getFalse();
  // This arithmetic only chooses between two correct versions, so it may be narrow and may wrap.
  Value *count = builder.CreateZExtOrTrunc(expander.expandCodeFor(repeats, nullptr, place), builder.getInt32Ty());
  count = builder.CreateAdd(count, builder.getInt32(1));
  Value *lost = builder.CreateMul(builder.CreateAnd(count, length.round - 1), builder.getInt32(length.rest_weight));
  return builder.CreateICmpUGT(count, builder.CreateAdd(lost, builder.getInt32(length.threshold)));
}

Value *are_few(Builder &builder, unsigned lanes) {
  Value *active = builder.CreateCall(declare(LaneQuery::Active, *builder.GetInsertBlock()->getParent()));
  return builder.CreateICmpULE(active, ConstantInt::get(active->getType(), lanes));
}

/// A new block, with no terminator yet, to which control leaves before `place` if `condition` holds.
BasicBlock &side_exit(Value *condition, Instruction &place) {
  Instruction *end = SplitBlockAndInsertIfThen(condition, &place, true);
  BasicBlock &block = *end->getParent();
  end->eraseFromParent();
  return block;
}

bool scalarize(const Loop &loop, ScalarEvolution &evolution, const Scalarization &when) {
  BasicBlock &header = *loop.getHeader(), *before = loop.getLoopPreheader();
  Function &function = *header.getParent();
  Instruction &first = *header.getFirstNonPHIIt();
  const DebugLoc line = first.getDebugLoc() ? first.getDebugLoc() : header.getTerminator()->getDebugLoc();

  Builder builder(function.getContext(), InstSimplifyFolder(function.getDataLayout()));
  builder.SetInsertPoint(before->getTerminator());
  Value *scalarize_from_start = builder.getFalse();
  if (when.length)
    scalarize_from_start = is_long(builder, loop, evolution, *when.length);
  if (when.up_to_active_lanes != 0 && !when.in_every_iteration)
    scalarize_from_start = builder.CreateOr(scalarize_from_start, are_few(builder, when.up_to_active_lanes));

  // Both copies are made before either changes the loop.
  const auto from_start =
      isa<Constant>(scalarize_from_start) ? std::nullopt : std::optional(LoopCopy(loop, when.length.has_value()));
  const auto from_midway =
      when.in_every_iteration ? std::optional(LoopCopy(loop, when.length.has_value())) : std::nullopt;
  SmallVector<Value *> initial, current;
  for (PHINode &phi : header.phis()) {
    initial.push_back(phi.getIncomingValueForBlock(before));
    current.push_back(&phi);
  }
  if (from_start)
    from_start->call(side_exit(scalarize_from_start, *before->getTerminator()), initial, line);
  if (from_midway) {
    builder.SetInsertPoint(&first);
    from_midway->call(side_exit(are_few(builder, when.up_to_active_lanes), first), current, line);
  }
  return from_start || from_midway;
}

} // namespace

void number_loops(Function &function, Analyses &analyses) {
  LLVMContext &context = function.getContext();
  for (unsigned number = 0; const Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
    if (BasicBlock *latch = loop->getLoopLatch(); latch && loop->isInnermost()) {
      Metadata *tag = ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), number++));
      latch->getTerminator()->setMetadata(loop_number_metadata, MDNode::get(context, tag));
    }
}

std::optional<unsigned> number_of(const Loop &loop) {
  const BasicBlock *latch = loop.isInnermost() ? loop.getLoopLatch() : nullptr;
  const MDNode *tag = latch ? latch->getTerminator()->getMetadata(loop_number_metadata) : nullptr;
  if (!tag)
    return std::nullopt;
  return mdconst::extract<ConstantInt>(tag->getOperand(0))->getZExtValue();
}

std::string Scalarization::pass_for(unsigned loop_number) const {
  std::string text = formatv("scalarize-loop<number={0};active-lanes={1}", loop_number, up_to_active_lanes);
  if (length)
    text += formatv(";round={0};threshold={1};rest-weight={2}", length->round, length->threshold, length->rest_weight);
  return text + (in_every_iteration ? ";every-iteration>" : ">");
}

Expected<bool> scalarize_loop(Function &function, Analyses &analyses, StringRef text) {
  Parameters parameters(text);
  const unsigned number = parameters.number("number", 0, UINT32_MAX);
  const Scalarization::Length length{parameters.number("round", 0, UINT16_MAX),
                                     parameters.number("threshold", 0, Scalarization::max_weight),
                                     parameters.number("rest-weight", 0, Scalarization::max_weight)};
  const Scalarization when{length.round == 0 ? std::nullopt : std::optional(length),
                           parameters.number("active-lanes", 0, max_lanes), parameters.flag("every-iteration")};
  if (llvm::Error error = parameters.check())
    return error;
  if (when.length && !isPowerOf2_32(length.round))
    return createStringError("the parameter round takes a power of two");
  if (function.hasFnAttribute(scalarized_loop_attribute))
    return false;
  for (const Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
    if (number_of(*loop) == number)
      return loop->isLoopSimplifyForm() && loop->isLCSSAForm(analyses.getResult<DominatorTreeAnalysis>(function)) &&
             can_move(*loop) && scalarize(*loop, analyses.getResult<ScalarEvolutionAnalysis>(function), when);
  return false;
}

} // namespace rvx::compiler::lanes
