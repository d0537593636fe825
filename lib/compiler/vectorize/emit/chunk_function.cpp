// The control flow of a chunk. Each node has a mask of the lanes that wait at it, and a value for each of its phis.
// Both are kept in allocas while the function is built, and promoted to SSA values at the end.
//
// Legal when: no block runs without an active lane, so that scalar code in it does only what some work-item does,
// unless the block then does nothing at all. No mask holds poison. A phi keeps the values of lanes that wait at it, or
// that have left its loop, while others arrive.
#include "vectorize/emit/chunk_function.h"

#include "vectorize/emit/lane_builder.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

class ControlEmitter {
public:
  ControlEmitter(const Shapes &shapes, Function &function)
      : shapes_(shapes), order_(shapes.order()), divergence_(shapes.divergence()), function_(function),
        builder_(shapes, function), nodes_(order_.size()) {}

  void run() {
    for (unsigned index = 0; index < order_.size(); ++index)
      declare(index);
    for (const Loop *loop : order_.loops().getLoopsInPreorder())
      find_kept_values(*loop);
    nodes_[0].mask = first_mask();
    builder_.CreateBr(nodes_[0].start);
    for (unsigned index = 0; index < order_.end(); ++index)
      emit_node(index);
    builder_.SetInsertPoint(nodes_.back().start);
    builder_.CreateRetVoid();

    removeUnreachableBlocks(function_);
    DominatorTree dominators(function_);
    PromoteMemToReg(variables_, dominators);
    for (BasicBlock *block : post_order(&function_))
      for (Instruction &instruction : make_early_inc_range(reverse(*block)))
        if (isInstructionTriviallyDead(&instruction))
          instruction.eraseFromParent();
        else if (auto *access = dyn_cast<IntrinsicInst>(&instruction); access && access->mayReadOrWriteMemory())
          access->setCannotMerge(); // or LLVM would join a full chunk's access to the masked one, and mask both
  }

private:
  struct NodeState {
    BasicBlock *start = nullptr;
    AllocaInst *waiting = nullptr;  ///< the lanes that have come, if the node has a mask of its own
    AllocaInst *occupied = nullptr; ///< a scalar flag for "there are some", which saves testing the mask
    Value *mask = nullptr;
  };

  struct PhiState {
    AllocaInst *value = nullptr;  ///< a scalar, a base or a vector
    AllocaInst *stride = nullptr; ///< if that is not a constant
    PHINode *kept_in = nullptr;   ///< of a loop's exit: the header's phi in which lanes that have left keep this value
    bool keeps = false;           ///< of a loop's header: it is such a phi
    PHINode *updates = nullptr;   ///< of a latch: the header's phi that it starts from, and changes in some lanes
  };

  AllocaInst *variable(Value *initial) {
    variables_.push_back(builder_.create_variable(initial->getType()));
    builder_.CreateStore(initial, variables_.back());
    return variables_.back();
  }

  Value *read(AllocaInst *variable) { return builder_.CreateLoad(variable->getAllocatedType(), variable); }

  /// Reads a variable and clears it. If the old value stayed there, it would be live around any enclosing loop.
  Value *take(AllocaInst *variable, Value *replacement = nullptr) {
    Value *value = read(variable);
    builder_.CreateStore(replacement ? replacement : PoisonValue::get(value->getType()), variable);
    return value;
  }

  void declare(unsigned index) {
    const BlockOrder::Node &node = order_[index];
    const Divergence::Step &step = divergence_[index];
    NodeState &state = nodes_[index];
    state.start = builder_.create_block(node.block ? node.block->getName() : "loop.end");
    if (index != 0 && step.mask_owner == index) {
      state.waiting = variable(builder_.no_lanes());
      if (step.may_be_empty && !step.accumulates)
        state.occupied = variable(builder_.getFalse());
    }
    if (!node.block)
      return;
    for (PHINode &phi : node.block->phis()) {
      const Shape shape = shapes_[&phi];
      PhiState &carried = phis_[&phi];
      carried.value = variable(PoisonValue::get(shape.is_affine() ? phi.getType() : builder_.widen(phi.getType())));
      if (shape.is_affine() && !shape.stride)
        carried.stride = variable(PoisonValue::get(builder_.stride_type(phi.getType())));
    }
  }

  /// When lanes leave a loop in different iterations, each with its value of a header phi such as a sum, that value
  /// needs no second vector: if the phi is updated under the mask, the lanes that have left keep theirs in it.
  void find_kept_values(const Loop &loop) {
    SmallVector<BasicBlock *> exits;
    loop.getUniqueExitBlocks(exits);
    for (BasicBlock *exit : exits) {
      BasicBlock *from = exit->getSinglePredecessor();
      if (!from || order_.loops().getLoopFor(from) != &loop ||
          order_.loops().getLoopFor(exit) != loop.getParentLoop() ||
          shapes_.is_mostly_uniform(from->getTerminator()->getOperand(0)))
        continue;
      for (PHINode &result : exit->phis())
        for (PHINode &phi : loop.getHeader()->phis()) {
          const Value *leaving = from == loop.getLoopLatch() ? phi.getIncomingValueForBlock(from) : &phi;
          if (leaving == result.getIncomingValue(0) && !shapes_[&phi].is_affine()) {
            phis_[&result].kept_in = &phi;
            phis_[&phi].keeps = true;
            find_update(phi, loop);
          }
        }
    }
  }

  /// After `if (near) sum += x`, a phi in the latch joins the old sum and the new. If it starts as the old one in all
  /// lanes, then those that have left keep their sum in it too, and one masked operation does the whole update.
  void find_update(PHINode &phi, const Loop &loop) {
    BasicBlock *latch = loop.getLoopLatch();
    auto *join = dyn_cast<PHINode>(phi.getIncomingValueForBlock(latch));
    if (join && join->getParent() == latch && latch != loop.getHeader() && !shapes_[join].is_affine() &&
        divergence_[order_.index_of(latch)].joins && is_contained(join->incoming_values(), &phi) &&
        !phis_[join].kept_in && !phis_[join].updates)
      phis_[join].updates = &phi;
  }

  /// The phi of the latch that updates this one of the header in place, if there is one.
  PHINode *update_of(PHINode &phi, BasicBlock *latch) {
    auto *join = dyn_cast<PHINode>(phi.getIncomingValueForBlock(latch));
    return join && phis_.at(join).updates == &phi ? join : nullptr;
  }

  /// What a phi of a loop's header is to hold after the latch.
  Value *updated(PHINode &phi, BasicBlock *latch) {
    Value *next = builder_.vector(phi.getIncomingValueForBlock(latch));
    return update_of(phi, latch) ? next : builder_.blend(builder_.mask(), next, builder_.vector(&phi));
  }

  /// The lanes that hold a work-item of the group.
  Value *first_mask() {
    const Chunk &chunk = shapes_.chunk();
    SmallVector<Constant *> in_box;
    for (unsigned lane = 0; lane < chunk.lanes; ++lane)
      in_box.push_back(builder_.getInt1(lane < chunk.items()));
    Value *mask = ConstantVector::get(in_box);
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
      const uint64_t size = chunk.local_size[dimension], tail = size % chunk.extent[dimension];
      if (tail == 0)
        continue;
      SmallVector<Constant *> in_tail;
      for (unsigned lane = 0; lane < chunk.lanes; ++lane)
        in_tail.push_back(builder_.getInt1(chunk.offset(lane, dimension) < tail));
      Value *is_last = builder_.CreateICmpEQ(builder_.first_local_id(dimension), builder_.getInt32(size - tail));
      mask = builder_.CreateSelect(is_last, builder_.CreateAnd(mask, ConstantVector::get(in_tail)), mask);
    }
    return mask;
  }

  /// Whether to run a block without first testing that a lane is active, for which an in-order core would wait. It must
  /// be likely, do nothing but masked loads and harmless arithmetic, and lead to where the test would have skipped.
  bool runs_untested(unsigned index) const {
    const BlockOrder::Node &node = order_[index];
    const Divergence::Step &step = divergence_[index];
    const BasicBlock *from = node.block ? node.block->getSinglePredecessor() : nullptr;
    if (!from || node.successors.size() != 1 || !node.block->phis().empty() ||
        from->getTerminator()->getMetadata(LLVMContext::MD_prof) != likely_branch_weights(from->getContext()) ||
        from->getTerminator()->getSuccessor(0) != node.block || step.exits[0].next != step.next_if_empty ||
        !step.exits[0].merges || nodes_[node.successors[0]].waiting)
      return false;
    return std::all_of(node.block->begin(), std::prev(node.block->end()), [&](const Instruction &instruction) {
      const Form form = form_of(instruction, shapes_);
      if (const auto *load = dyn_cast<LoadInst>(&instruction))
        return form == Form::Indexed || (form == Form::Contiguous && !shapes_[load->getPointerOperand()].guarded);
      return isa<BinaryOperator, CastInst, GetElementPtrInst>(instruction) && !instruction.isIntDivRem();
    });
  }

  /// With no branch around them, LLVM would sink the loads so far to their uses, which undoes load-ahead. It moves none
  /// past what may be a store.
  void pin_loads() {
    CallInst *pin =
        builder_.CreateCall(InlineAsm::get(FunctionType::get(builder_.getVoidTy(), false), "", "~{memory}", true));
    pin->setOnlyAccessesInaccessibleMemory();
    pin->setDoesNotThrow();
    pin->addFnAttr(Attribute::WillReturn);
  }

  void emit_node(unsigned index) {
    const BlockOrder::Node &node = order_[index];
    const Divergence::Step &step = divergence_[index];
    NodeState &state = nodes_[index];
    builder_.SetInsertPoint(state.start);
    if (state.waiting)
      state.mask = take(state.waiting, builder_.no_lanes());
    if (node.block)
      for (PHINode &phi : node.block->phis())
        read_phi(phi);
    if (node.is_header())
      for (PHINode &phi : node.block->phis())
        if (PHINode *join = update_of(phi, node.loop->getLoopLatch()))
          builder_.CreateStore(builder_.vector(&phi), phis_.at(join).value);
    const bool is_untested = step.may_be_empty && runs_untested(index);
    if (step.may_be_empty && !is_untested) {
      Value *occupied = state.occupied ? take(state.occupied, builder_.getFalse()) : builder_.any(state.mask);
      BasicBlock *body = builder_.create_block("active"), *skip = builder_.create_block("empty");
      builder_.CreateCondBr(occupied, body, skip);
      builder_.SetInsertPoint(skip);
      if (node.is_loop_end())
        forget_header_phis(*node.loop);
      builder_.CreateBr(nodes_[step.next_if_empty].start);
      builder_.SetInsertPoint(body);
    }
    builder_.enter(nodes_[step.mask_owner].mask);
    if (node.is_loop_end()) {
      const NodeState &header = nodes_[order_.index_of(node.loop->getHeader())];
      if (header.waiting)
        builder_.CreateStore(builder_.mask(), header.waiting);
      BranchInst *back_edge = builder_.CreateBr(header.start);
      back_edge->setMetadata(LLVMContext::MD_loop, node.loop->getLoopID());
      if (!shapes_.is_scalar(*node.loop))
        builder_.keep_scalar(*back_edge);
      return;
    }
    for (Instruction &instruction : make_range(node.block->getFirstNonPHIIt(), std::prev(node.block->end())))
      builder_.emit(instruction);
    if (is_untested)
      pin_loads();
    emit_terminator(index);
  }

  void forget_header_phis(const Loop &loop) {
    for (PHINode &phi : loop.getHeader()->phis())
      take(phis_[&phi].value);
  }

  void read_phi(PHINode &phi) {
    const Shape shape = shapes_[&phi];
    const PhiState carried = phis_.at(&phi);
    Value *value = take(carried.value);
    if (shape.rule != Shape::Rule::Phi)
      return builder_.define(&phi, value);
    Value *stride = shape.stride ? ConstantInt::getSigned(builder_.stride_type(phi.getType()), *shape.stride)
                                 : take(carried.stride);
    builder_.define(&phi, Affine{value, stride, builder_.getTrue()});
  }

  /// Sends the lanes of `mask` along an edge. `occupied` says whether there are any.
  void send(unsigned index, unsigned edge, Value *mask, Value *occupied) {
    BasicBlock *from = order_[index].block;
    const unsigned target = order_[index].successors[edge];
    if (target == order_.end())
      return;
    const bool merges = divergence_[index].exits[edge].merges || divergence_[target].accumulates;
    const NodeState &state = nodes_[target];
    if (state.waiting)
      builder_.CreateStore(merges ? builder_.CreateOr(read(state.waiting), mask) : mask, state.waiting);
    if (state.occupied)
      builder_.CreateStore(merges ? builder_.CreateOr(read(state.occupied), occupied) : occupied, state.occupied);

    for (PHINode &phi : from->getTerminator()->getSuccessor(edge)->phis()) {
      Value *incoming = phi.getIncomingValueForBlock(from);
      const PhiState carried = phis_.at(&phi);
      Value *value = nullptr;
      assert((!divergence_[index].exits[edge].merges || !shapes_[&phi].is_affine()) && "a phi at a join is varying");
      if (incoming == carried.updates)
        continue;
      if (shapes_[&phi].is_affine())
        value = builder_.scalar(incoming);
      else if (carried.keeps && order_[target].is_loop_end())
        value = updated(phi, from);
      else if (carried.kept_in)
        value =
            from == order_[index].loop->getLoopLatch() ? updated(*carried.kept_in, from) : builder_.vector(incoming);
      else if (merges || carried.updates)
        value = builder_.blend(mask, builder_.vector(incoming), read(carried.value));
      else
        value = builder_.vector(incoming);
      builder_.CreateStore(value, carried.value);
      if (carried.stride)
        builder_.CreateStore(builder_.affine(incoming).stride, carried.stride);
    }
  }

  /// A new block in which all active lanes take one edge.
  BasicBlock *send_all(unsigned index, unsigned edge) {
    const IRBuilderBase::InsertPointGuard guard(builder_);
    BasicBlock *block = builder_.create_block("edge");
    builder_.SetInsertPoint(block);
    builder_.clear_block_cache();
    send(index, edge, builder_.mask(), builder_.getTrue());
    builder_.CreateBr(nodes_[divergence_[index].exits[edge].next].start);
    builder_.clear_block_cache();
    return block;
  }

  void emit_terminator(unsigned index) {
    Instruction *terminator = order_[index].block->getTerminator();
    builder_.SetCurrentDebugLocation(terminator->getDebugLoc());
    if (isa<UnreachableInst>(terminator)) {
      builder_.CreateUnreachable();
    } else if (order_[index].successors.size() == 1) {
      builder_.CreateBr(send_all(index, 0));
    } else if (divergence_[index].diverges) {
      emit_divergent_branch(index, cast<BranchInst>(terminator)->getCondition());
    } else {
      BasicBlock *taken = send_all(index, 0);
      builder_.CreateCondBr(builder_.scalar(cast<BranchInst>(terminator)->getCondition()), taken, send_all(index, 1),
                            terminator->getMetadata(LLVMContext::MD_prof));
    }
  }

  void emit_divergent_branch(unsigned index, Value *condition) {
    const ScalarTest scalar_test = builder_.scalar_test(condition);
    const auto is_possible = [&](Value *test) { return test != builder_.getFalse(); };
    SmallVector<std::pair<unsigned, Value *>, 2> tests;
    for (const auto &[edge, test] : {std::pair{0U, scalar_test.all_true}, std::pair{1U, scalar_test.all_false}})
      if (is_possible(test))
        tests.emplace_back(edge, test);
    // Test first for the successor that comes first in the block order, as the other often only skips it.
    if (tests.size() == 2 && order_[index].successors[1] < order_[index].successors[0])
      std::swap(tests[0], tests[1]);
    const bool seldom_diverges = shapes_.is_mostly_uniform(condition);
    for (const auto &[edge, test] : tests) {
      BasicBlock *undecided = builder_.create_block("undecided");
      const bool is_last = edge == tests.back().first;
      builder_.branch(test, send_all(index, edge), undecided,
                      is_last && seldom_diverges ? LaneBuilder::Odds::Likely : LaneBuilder::Odds::Even);
      builder_.SetInsertPoint(undecided);
    }

    // Inactive lanes may hold poison, which would spread to the masks.
    Value *outcomes = builder_.CreateFreeze(builder_.undecided(condition));
    Value *taken = builder_.CreateAnd(builder_.mask(), outcomes);
    Value *not_taken = builder_.CreateAnd(builder_.mask(), builder_.CreateNot(outcomes));
    const bool splits = !builder_.is_masked() && builder_.splits_lanes_if_undecided(condition);
    send(index, 0, taken, splits ? builder_.getTrue() : builder_.any(taken));
    send(index, 1, not_taken, splits ? builder_.getTrue() : builder_.any(not_taken));
    builder_.CreateBr(nodes_[divergence_[index].exits[0].next].start);
  }

  const Shapes &shapes_;
  const BlockOrder &order_;
  const Divergence &divergence_;
  Function &function_;
  LaneBuilder builder_;
  std::vector<NodeState> nodes_;
  DenseMap<const PHINode *, PhiState> phis_;
  std::vector<AllocaInst *> variables_;
};

} // namespace

Function *emit_chunk_function(const Shapes &shapes) {
  Function &item = shapes.order().function();
  Function *function = Function::Create(item.getFunctionType(), item.getLinkage(), "chunk", item.getParent());
  function->copyAttributesFrom(&item);
  function->setSubprogram(item.getSubprogram());
  item.setSubprogram(nullptr);
  ControlEmitter(shapes, *function).run();
  return function;
}

} // namespace rvx::compiler::lanes
