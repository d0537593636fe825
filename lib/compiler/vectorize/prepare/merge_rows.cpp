// Merges neighbouring rows of work-items into one (thread coarsening), so that they share what does not depend on the
// row: in a matrix product, the loads of one operand and the loop's counter.
//
// Legal when:
// - The number of rows divides the local size, and there is no sub-group function. The caller sees to both.
// - Each row has its own copy of all that depends on its id, of private memory, of atomics and of calls that write.
//   Any other access has the same address and value in all rows, so doing it once is one valid order of the work-items.
// - All rows take the same path. A branch may depend on the row only through scalar comparisons that can be computed
//   at the start without a fault. If the rows disagree on one, they run one after the other, which a barrier forbids.
#include "attributes.h"
#include "ir/primitives.h"
#include "ir/uniformity.h"
#include "vectorize/chunk.h"
#include "vectorize/parameters.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr unsigned max_condition_depth = 10;

const Value *without_constant_offsets(const Value *pointer) {
  for (const GEPOperator *step = nullptr; (step = dyn_cast<GEPOperator>(pointer)) && step->hasAllConstantIndices();)
    pointer = step->getPointerOperand();
  return pointer;
}

class RowMerger {
public:
  RowMerger(Function &function, unsigned dimension, unsigned rows)
      : function_(function), dimension_(dimension), rows_(rows),
        across_rows_(function, {.is_source = [this](const Instruction &value) { return differs_by_itself(value); },
                                .is_exempt = [this](const Instruction &value) { return is_row_guard(value); }}),
        guards_(across_rows_.exempted()) {
    assert(rows > 1 && dimension < 3);
  }

  bool run() {
    const auto diverges = [&](BasicBlock &block) { return across_rows_.is_divergent(block.getTerminator()); };
    const bool synchronises = !calls_of(function_, {Primitive::Barrier}).empty();
    if (any_of(function_, diverges) || (synchronises && !guards_.empty()))
      return false;
    if (!guards_.empty())
      add_row_by_row_path(to_vector(make_pointer_range(function_)));
    add_rows();
    return true;
  }

private:
  bool is_row_id(const Value &value) const {
    return primitive_of(value) == Primitive::LocalId && local_id_dimension(value) == dimension_;
  }

  /// Whether it can be computed at the function's start, from arguments and the row alone.
  bool is_known_at_start(const Value *value, unsigned depth = 0) const {
    const auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || is_row_id(*instruction))
      return true;
    // An array in a by-value struct may be indexed only under a test of the index, so the offset must be constant.
    const bool is_pure = isa<LoadInst>(instruction)
                             ? instruction->hasMetadata(LLVMContext::MD_invariant_load) &&
                                   isa<Argument>(without_constant_offsets(instruction->getOperand(0)))
                             : !primitive_of(*instruction) && isSafeToSpeculativelyExecute(instruction);
    return is_pure && depth < max_condition_depth &&
           all_of(instruction->operands(), [&](const Value *operand) { return is_known_at_start(operand, depth + 1); });
  }

  static bool decides_branch(const Instruction &condition, unsigned depth = 0) {
    return any_of(condition.users(), [&](const User *user) {
      return isa<BranchInst>(user) || (user->getType()->isIntegerTy(1) && depth < max_condition_depth &&
                                       !isa<PHINode>(user) && decides_branch(*cast<Instruction>(user), depth + 1));
    });
  }

  bool differs_by_itself(const Instruction &instruction) const {
    return is_row_id(instruction) || isa<AllocaInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction) ||
           (isa<CallInst>(instruction) && instruction.mayWriteToMemory() && !primitive_of(instruction));
  }

  /// A guard such as `y < height` is taken to be the same for all rows, which a test at the start then checks.
  bool is_row_guard(const Instruction &instruction) const {
    return isa<ICmpInst>(instruction) && !instruction.getType()->isVectorTy() && decides_branch(instruction) &&
           is_known_at_start(&instruction);
  }

  Value *compute_for_row(IRBuilderBase &builder, Value *value, unsigned row, DenseMap<Value *, Value *> &known) {
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || known.contains(value))
      return instruction ? known[value] : value;
    Instruction *copy = instruction->clone();
    for (Use &use : copy->operands())
      use.set(compute_for_row(builder, use.get(), row, known));
    copy->dropPoisonGeneratingFlags();
    copy->dropUBImplyingAttrsAndUnknownMetadata({LLVMContext::MD_invariant_load, LLVMContext::MD_range});
    builder.Insert(copy);
    return known[value] = is_row_id(*copy) ? builder.CreateAdd(copy, builder.getInt32(row)) : copy;
  }

  Value *rows_agree(IRBuilderBase &builder) {
    Value *agree = builder.getTrue();
    std::vector<DenseMap<Value *, Value *>> known(rows_);
    for (Instruction *guard : guards_)
      for (unsigned row = 1; row < rows_; ++row) {
        Value *first = compute_for_row(builder, guard, 0, known[0]);
        Value *same = builder.CreateICmpEQ(first, compute_for_row(builder, guard, row, known[row]));
        // A guard that no row will reach may be poison, which must not hide that they disagree on another.
        agree = builder.CreateAnd(builder.CreateFreeze(same), agree);
      }
    return agree;
  }

  /// Where the rows disagree on a guard, a loop runs a copy of the body for each.
  void add_row_by_row_path(ArrayRef<BasicBlock *> body) {
    LLVMContext &context = function_.getContext();
    BasicBlock *start = BasicBlock::Create(context, "start", &function_, body.front());
    BasicBlock *head = BasicBlock::Create(context, "row", &function_);
    BasicBlock *next = BasicBlock::Create(context, "row.next", &function_);
    BasicBlock *done = BasicBlock::Create(context, "rows.done", &function_);
    IRBuilder<> builder(start);
    builder.CreateCondBr(rows_agree(builder), body.front(), head, likely_branch_weights(context));
    for (Instruction &instruction : make_early_inc_range(*body.front()))
      if (isa<AllocaInst>(instruction))
        instruction.moveBefore(*start, start->begin());

    ValueToValueMapTy map;
    SmallVector<BasicBlock *> copies;
    for (BasicBlock *block : body)
      map[block] = copies.emplace_back(CloneBasicBlock(block, map, ".row", &function_));
    remapInstructionsInBlocks(copies, map);

    builder.SetInsertPoint(head);
    PHINode *row = builder.CreatePHI(builder.getInt32Ty(), 2);
    builder.CreateBr(copies.front());
    builder.SetInsertPoint(next);
    Value *next_row = builder.CreateAdd(row, builder.getInt32(1), "", true, true);
    row->addIncoming(builder.getInt32(0), start);
    row->addIncoming(next_row, next);
    builder.CreateCondBr(builder.CreateICmpEQ(next_row, builder.getInt32(rows_)), done, head);
    ReturnInst::Create(context, done);

    for (BasicBlock *block : copies)
      for (Instruction &instruction : make_early_inc_range(*block))
        if (isa<ReturnInst>(instruction)) {
          BranchInst::Create(next, block);
          instruction.eraseFromParent();
        } else if (is_row_id(instruction)) {
          Instruction *id = offset_id(instruction, row);
          id->insertAfter(&instruction);
          instruction.replaceUsesWithIf(id, [&](Use &use) { return use.getUser() != id; });
        }
  }

  static Instruction *offset_id(Instruction &id, Value *row) {
    auto *sum = BinaryOperator::CreateNUWAdd(&id, row);
    sum->setHasNoSignedWrap();
    return sum;
  }

  /// Copies what differs between the rows. Each row's copies of consecutive instructions stay together, which keeps few
  /// values live at once.
  void add_rows() {
    std::vector<DenseMap<Value *, Value *>> maps(rows_);
    SmallVector<Instruction *> originals;
    SmallVector<std::pair<Instruction *, unsigned>> copies;
    SmallVector<Instruction *> run;
    const auto repeat_run = [&](Instruction &before) {
      for (unsigned row = 1; row < rows_; ++row)
        for (Instruction *original : run) {
          Instruction *copy = is_row_id(*original) ? offset_id(*original, ConstantInt::get(original->getType(), row))
                                                   : copies.emplace_back(original->clone(), row).first;
          copy->insertBefore(before.getIterator());
          maps[row][original] = copy;
        }
      append_range(originals, run);
      run.clear();
    };
    for (BasicBlock &block : function_)
      for (Instruction &instruction : block) {
        const bool differs = across_rows_.is_divergent(&instruction);
        if (!run.empty() && (!differs || isa<PHINode>(run.back())))
          repeat_run(instruction);
        if (differs)
          run.push_back(&instruction);
      }
    for (const auto &[copy, row] : copies)
      for (Use &use : copy->operands())
        if (Value *of_row = maps[row].lookup(use.get()))
          use.set(of_row);
    for (const auto &[number, original] : enumerate(originals))
      for (unsigned row = 0; row < rows_; ++row)
        tag(row == 0 ? *original : *cast<Instruction>(maps[row].at(original)), number, row);
  }

  /// For skew-rows.
  static void tag(Instruction &instruction, unsigned number, unsigned row) {
    LLVMContext &context = instruction.getContext();
    const auto operand = [&](unsigned value) {
      return ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), value));
    };
    instruction.setMetadata(row_metadata, MDNode::get(context, {operand(number), operand(row)}));
  }

  Function &function_;
  const unsigned dimension_, rows_;
  const Uniformity across_rows_;
  const SetVector<Instruction *> &guards_;
};

} // namespace

Expected<bool> merge_rows(Function &function, StringRef text) {
  Parameters parameters(text);
  const unsigned dimension = parameters.number("dimension", 0, 2), rows = parameters.number("rows", 2, max_rows);
  if (llvm::Error error = parameters.check())
    return error;
  return RowMerger(function, dimension, rows).run();
}

} // namespace rvx::compiler::lanes
