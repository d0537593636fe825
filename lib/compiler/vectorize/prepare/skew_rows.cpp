// Loop skewing: starts each merged row one iteration after the row before, so that they share the loads of a filter.
//
// Legal when: the loop has no side effects, so that the rows' iterations may run in any order relative to each other.
// It has one exit, one counter that goes up by 1, and a trip count that is known when it starts and is at least the
// number of rows; else the original runs. No branch in it depends on the row or the counter. Rows share only what
// depends on neither, or only on their sum, and a row id that is extended on its way to that sum cannot wrap.
#include "attributes.h"
#include "ir/primitives.h"
#include "ir/uniformity.h"
#include "vectorize/chunk.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

using namespace PatternMatch;

constexpr unsigned min_counter_bits = 32;

/// For each merged row, its copy of every value that differs between rows. The first row has the originals.
using RowCopies = std::vector<DenseMap<Value *, Value *>>;

/// Reads and removes the metadata that merge-rows has left. Empty if there is none, or if some of it has been lost.
RowCopies take_row_copies(Function &function) {
  std::vector<DenseMap<unsigned, Value *>> by_number;
  for (Instruction &instruction : instructions(function))
    if (const MDNode *tag = instruction.getMetadata(row_metadata)) {
      const auto field = [&](unsigned index) {
        return mdconst::extract<ConstantInt>(tag->getOperand(index))->getZExtValue();
      };
      by_number.resize(std::max<size_t>(by_number.size(), field(1) + 1));
      by_number[field(1)][field(0)] = &instruction;
      instruction.setMetadata(row_metadata, nullptr);
    }
  RowCopies copies(by_number.size());
  for (unsigned row = 1; row < copies.size(); ++row) {
    for (const auto &[number, original] : by_number[0])
      if (Value *copy = by_number[row].lookup(number))
        copies[row][original] = copy;
    if (copies[row].size() != by_number[0].size() || copies[row].size() != by_number[row].size())
      return {};
  }
  return copies;
}

class Skewer {
public:
  Skewer(Loop &loop, ScalarEvolution &evolution, const RowCopies &copies)
      : loop_(loop), evolution_(evolution), copies_(copies), rows_(copies.size()), values_(rows_) {
    for (const auto &row : drop_begin(copies))
      for (const auto &[original, copy] : row)
        later_rows_.insert(copy);
  }

  bool applies() {
    if (!loop_.isLoopSimplifyForm() || loop_.getExitingBlock() != loop_.getLoopLatch() || !loop_.getExitBlock() ||
        !find_counter())
      return false;
    find_unshared_values();
    bool saves_a_load = false;
    for (BasicBlock *block : loop_.blocks())
      for (Instruction &instruction : *block) {
        if (instruction.mayHaveSideEffects() || is_row_id(instruction) ||
            (instruction.isTerminator() && skewed_->is_divergent(&instruction) && block != loop_.getLoopLatch()))
          return false;
        saves_a_load |= isa<LoadInst>(instruction) && differs(&instruction) && skewed_->is_uniform(&instruction);
      }
    return saves_a_load;
  }

  /// Rows join one by one, run together, and finish one by one. A loop too short for that runs as it did.
  void apply() {
    BasicBlock *before = loop_.getLoopPreheader(), *exit = loop_.getExitBlock();
    IRBuilder<> builder(before->getTerminator());
    const auto number = [&](unsigned value) { return ConstantInt::get(counter_->getType(), value); };
    Value *from = counter_->getIncomingValueForBlock(before);
    Value *repeats = SCEVExpander(evolution_, "repeats").expandCodeFor(repeats_, nullptr, before->getTerminator());
    Value *last_value = builder.CreateAdd(from, repeats);
    Value *end = builder.CreateAdd(last_value, number(1));
    SmallVector<Value *> first_values;
    for (unsigned row = 0; row < rows_; ++row)
      first_values.push_back(builder.CreateAdd(from, number(row)));
    BasicBlock *start = BasicBlock::Create(builder.getContext(), "skewed", before->getParent());
    builder.CreateCondBr(builder.CreateICmpUGE(repeats, number(rows_ - 1)), start, loop_.getHeader(),
                         likely_branch_weights(builder.getContext()));
    before->back().eraseFromParent();

    builder.SetInsertPoint(start);
    for (unsigned row = 0; row < rows_; ++row)
      for (PHINode &phi : loop_.getHeader()->phis())
        carried_[{row, &phi}] = value_for(row, phi.getIncomingValueForBlock(before));
    for (unsigned last = 0; last + 1 < rows_; ++last)
      add_phase(builder, 0, last, first_values[last], first_values[last + 1]);
    add_phase(builder, 0, rows_ - 1, first_values.back(), end);
    for (unsigned first = 1; first < rows_; ++first)
      add_phase(builder, first, rows_ - 1, last_value, end);
    for (PHINode &phi : exit->phis())
      for (unsigned row = 0; row < (differs(&phi) ? rows_ : 1) && !later_rows_.contains(&phi); ++row)
        cast<PHINode>(row == 0 ? &phi : copies_[row].lookup(&phi))
            ->addIncoming(value_for(row, phi.getIncomingValue(0)), builder.GetInsertBlock());
    builder.CreateBr(exit);
  }

private:
  bool differs(const Value *value) const { return copies_[1].contains(value); }

  bool is_row_id(const Value &value) const { return primitive_of(value) == Primitive::LocalId && differs(&value); }

  /// The counter must be the only header phi that all rows share.
  bool find_counter() {
    for (PHINode &phi : loop_.getHeader()->phis())
      if (!later_rows_.contains(&phi) && !differs(&phi) && std::exchange(counter_, &phi))
        return false;
    if (!counter_ || !counter_->getType()->isIntegerTy() ||
        counter_->getType()->getIntegerBitWidth() < min_counter_bits ||
        !match(counter_->getIncomingValueForBlock(loop_.getLoopLatch()), m_Add(m_Specific(counter_), m_One())))
      return false;
    repeats_ = evolution_.getBackedgeTakenCount(&loop_);
    if (isa<SCEVCouldNotCompute>(repeats_) ||
        repeats_->getType()->getIntegerBitWidth() > counter_->getType()->getIntegerBitWidth())
      return false;
    repeats_ = evolution_.getNoopOrZeroExtend(repeats_, counter_->getType());
    return SCEVExpander(evolution_, "repeats").isSafeToExpandAt(repeats_, loop_.getLoopPreheader()->getTerminator());
  }

  /// Whether the value is one more for each row than for the row before. With `as_signed` or `as_unsigned`, that must
  /// also be true of its sign or zero extension.
  bool counts_rows(Value *value, bool as_signed = false, bool as_unsigned = false) const {
    Value *left = nullptr, *right = nullptr;
    if (match(value, m_ZExtOrSExt(m_Value(left))))
      return (!as_unsigned || isa<ZExtInst>(value)) && counts_rows(left, isa<SExtInst>(value), isa<ZExtInst>(value));
    const bool subtracts = match(value, m_Sub(m_Value(left), m_Value(right)));
    if (subtracts ? differs(right) : !match(value, m_AddLike(m_Value(left), m_Value(right))))
      return is_row_id(*value);
    const auto *sum = dyn_cast<OverflowingBinaryOperator>(value);
    return (!sum || ((!as_signed || sum->hasNoSignedWrap()) && (!as_unsigned || sum->hasNoUnsignedWrap()))) &&
           differs(left) != differs(right) && counts_rows(differs(left) ? left : right, as_signed, as_unsigned);
  }

  /// Once they are skewed, the rows differ in all that depends on the row or on the counter, except the sum of the two.
  void find_unshared_values() {
    const auto is_source = [this](const Instruction &instruction) {
      return loop_.contains(&instruction) &&
             ((instruction.getParent() == loop_.getHeader() && isa<PHINode>(instruction)) ||
              any_of(instruction.operand_values(),
                     [&](const Value *operand) { return loop_.isLoopInvariant(operand) && differs(operand); }));
    };
    const auto is_exempt = [this](const Instruction &instruction) {
      Value *row = nullptr;
      return !loop_.contains(&instruction) ||
             (match(&instruction, m_c_Add(m_TruncOrSelf(m_Specific(counter_)), m_Value(row))) &&
              loop_.isLoopInvariant(row) && counts_rows(row));
    };
    skewed_.emplace(*loop_.getHeader()->getParent(), Uniformity::Rules{is_source, is_exempt});
  }

  Value *value_for(unsigned row, Value *original) const {
    if (Value *in_phase = values_[row].lookup(original))
      return in_phase;
    return row != 0 && differs(original) ? copies_[row].lookup(original) : original;
  }

  /// A copy of the loop for some of the rows, in which the first of them counts from `from` up to `to`.
  void add_phase(IRBuilderBase &builder, unsigned first, unsigned last, Value *from, Value *to) {
    Function &function = *builder.GetInsertBlock()->getParent();
    BasicBlock *entry = builder.GetInsertBlock(), *latch = loop_.getLoopLatch();
    DenseMap<BasicBlock *, BasicBlock *> blocks;
    for (BasicBlock *block : loop_.blocks()) {
      blocks[block] = BasicBlock::Create(builder.getContext(), block->getName(), &function);
      for (unsigned row = first; row <= last; ++row)
        values_[row][block] = blocks[block];
    }
    builder.CreateBr(blocks[loop_.getHeader()]);

    builder.SetInsertPoint(blocks[loop_.getHeader()]);
    PHINode *counter = builder.CreatePHI(counter_->getType(), 2);
    SmallVector<std::tuple<unsigned, PHINode *, PHINode *>> phis;
    for (PHINode &phi : loop_.getHeader()->phis())
      for (unsigned row = first; row <= last && differs(&phi); ++row) {
        PHINode *copy = builder.CreatePHI(phi.getType(), 2);
        copy->addIncoming(carried_[{row, &phi}], entry);
        values_[row][&phi] = copy;
        phis.emplace_back(row, &phi, copy);
      }
    for (unsigned row = first; row <= last; ++row)
      values_[row][counter_] = builder.CreateSub(counter, ConstantInt::get(counter->getType(), row - first));
    copy_body(first, last, blocks);

    for (const auto &[row, phi, copy] : phis)
      copy->addIncoming(carried_[{row, phi}] = value_for(row, phi->getIncomingValueForBlock(latch)), blocks[latch]);
    builder.SetInsertPoint(blocks[latch]);
    Value *next = builder.CreateAdd(counter, ConstantInt::get(counter->getType(), 1));
    counter->addIncoming(from, entry);
    counter->addIncoming(next, blocks[latch]);
    BasicBlock *after = BasicBlock::Create(builder.getContext(), "phase.done", &function);
    builder.CreateCondBr(builder.CreateICmpEQ(next, to), after, counter->getParent());
    builder.SetInsertPoint(after);
  }

  void copy_body(unsigned first, unsigned last, DenseMap<BasicBlock *, BasicBlock *> &blocks) {
    SmallVector<std::pair<Instruction *, unsigned>> made;
    for (BasicBlock *block : loop_.blocks())
      for (Instruction &original : *block) {
        if (later_rows_.contains(&original) || &original == loop_.getLoopLatch()->getTerminator() ||
            (block == loop_.getHeader() && isa<PHINode>(original)))
          continue;
        for (unsigned row = first; row <= last; ++row) {
          if (row == first || skewed_->is_divergent(&original))
            made.emplace_back(original.clone(), row).first->insertInto(blocks[block], blocks[block]->end());
          values_[row][&original] = made.back().first;
        }
      }
    for (const auto &[copy, row] : made) {
      for (Use &use : copy->operands())
        use.set(value_for(row, use.get()));
      if (auto *phi = dyn_cast<PHINode>(copy))
        for (unsigned index = 0; index < phi->getNumIncomingValues(); ++index)
          phi->setIncomingBlock(index, blocks[phi->getIncomingBlock(index)]);
    }
  }

  Loop &loop_;
  ScalarEvolution &evolution_;
  const RowCopies &copies_;
  const unsigned rows_;
  SmallPtrSet<const Value *, 32> later_rows_; ///< the copies for all rows but the first
  std::optional<Uniformity> skewed_;
  PHINode *counter_ = nullptr;
  const SCEV *repeats_ = nullptr; ///< the trip count less one
  RowCopies values_;              ///< for each row, as of the last phase that it was in
  DenseMap<std::pair<unsigned, PHINode *>, Value *> carried_;
};

} // namespace

void skew_rows(Function &function, Analyses &analyses) {
  const RowCopies copies = take_row_copies(function);
  if (copies.size() < 2)
    return;
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  for (Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
    if (Skewer skewer(*loop, evolution, copies);
        loop->isLCSSAForm(analyses.getResult<DominatorTreeAnalysis>(function)) && skewer.applies())
      return skewer.apply();
}

} // namespace rvx::compiler::lanes
