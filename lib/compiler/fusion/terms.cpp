// Legal when: a term stands for a value exactly, with wrapping arithmetic, or else is Unknown. A value of a loop stands
// for what it was when it was last computed. A guard comes only from an edge that every path to the block takes.
#include "fusion/terms.h"

#include "ir/calls.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/MustExecute.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

using fusion::Condition;

/// Terms are evaluated by recursion on an application's thread, whose stack may be small.
constexpr unsigned max_height = 64;
/// For one block. Conditions may share their operands, so following them all could take exponential time.
constexpr unsigned max_visited_conditions = 1024;
constexpr unsigned max_term_bits = 8 * sizeof(fusion::Term::value);

bool is_only_read(const Value &pointer) {
  return all_of(pointer.users(), [](const User *user) {
    return isa<LoadInst>(user) || (isa<GetElementPtrInst, AddrSpaceCastInst>(user) && is_only_read(*user));
  });
}

bool fits_a_term(const Type &type) { return type.isIntegerTy() && type.getIntegerBitWidth() <= max_term_bits; }

} // namespace

TermBuilder::TermBuilder(Function &kernel, const KernelInfo &info, fusion::Summary &summary)
    : info(info), layout(kernel.getDataLayout()), size_bits(layout.getPointerSizeInBits()), summary(summary),
      tree(kernel), loops(tree) {
  const SmallVector<llvm::Loop *, 4> all = loops.getLoopsInPreorder();
  for (const llvm::Loop *loop : all)
    loop_numbers.try_emplace(loop, loop_numbers.size());
  for (const llvm::Loop *loop : all) {
    std::vector<Condition> conditions;
    if (BasicBlock *latch = loop->getLoopLatch()) {
      conditions = guards_of(*latch, loop);
      add_edge(*latch, *loop->getHeader(), conditions);
    }
    summary.loops.push_back({std::move(conditions)});
  }
  // A cycle that `goto` has made is a loop of which nothing is known.
  if (mayContainIrreducibleControl(kernel, &loops))
    summary.loops.emplace_back();
}

bool TermBuilder::is_in_first_loop(const PHINode &counter) const {
  return loop_numbers.at(loops.getLoopFor(counter.getParent())) == 0;
}

uint32_t TermBuilder::add(const fusion::Term &term) {
  unsigned height = 0;
  bool fixed = !is_contained({Kind::Unknown, Kind::LocalId, Kind::GroupId, Kind::Iteration}, term.kind);
  if (term.kind >= Kind::Truncate) {
    const uint32_t right = term.kind >= Kind::Add ? term.right : term.left;
    height = 1 + std::max(heights[term.left], heights[right]);
    fixed = is_launch_invariant[term.left] && is_launch_invariant[right];
  }
  if (height > max_height)
    return unknown(term.bits);
  const auto [known, is_new] = distinct.try_emplace(term, summary.terms.size());
  if (is_new) {
    summary.terms.push_back(term);
    heights.push_back(height);
    is_launch_invariant.push_back(fixed);
  }
  return known->second;
}

uint32_t TermBuilder::unknown(unsigned bits) { return add({.bits = uint8_t(bits), .value = summary.terms.size()}); }

uint32_t TermBuilder::constant(uint64_t value, unsigned bits) {
  return add({.kind = Kind::Constant, .bits = uint8_t(bits), .value = value});
}

uint32_t TermBuilder::combine(Kind kind, uint32_t left, uint32_t right, bool is_signed) {
  assert(summary.terms[left].bits == summary.terms[right].bits && "the operands of a term have one width");
  return add({kind, summary.terms[left].bits, is_signed, left, right});
}

uint32_t TermBuilder::resize(uint32_t term, unsigned bits, bool is_signed) {
  const unsigned from = summary.terms[term].bits;
  const Kind kind = bits < from ? Kind::Truncate : is_signed ? Kind::SignExtend : Kind::ZeroExtend;
  return bits == from ? term : add({.kind = kind, .bits = uint8_t(bits), .left = term});
}

uint32_t TermBuilder::term_of(Value *value) {
  if (auto known = terms.find(value); known != terms.end())
    return known->second;
  const unsigned bits = value->getType()->isPointerTy() ? size_bits : value->getType()->getIntegerBitWidth();
  std::optional<uint32_t> term;
  if (++depth <= max_height)
    term = describe(*value, bits);
  --depth;
  // Each use of undef may see another value.
  return isa<UndefValue>(value) ? unknown(bits) : terms[value] = term ? *term : unknown(bits);
}

std::optional<uint32_t> TermBuilder::describe(Value &value, unsigned bits) {
  if (auto *number = dyn_cast<ConstantInt>(&value))
    return constant(number->getZExtValue(), bits);
  if (value.getType()->isPointerTy() && isa<llvm::Argument, AllocaInst, GlobalVariable>(value))
    return constant(0, bits);
  if (auto *argument = dyn_cast<llvm::Argument>(&value); argument && bits % 8 == 0) {
    summary.index_arguments.push_back(argument->getArgNo());
    return add({.kind = Kind::Parameter, .bits = uint8_t(bits), .value = info.arguments[argument->getArgNo()].offset});
  }
  if (auto *phi = dyn_cast<PHINode>(&value))
    return describe_counter(*phi, bits);
  if (auto *step = dyn_cast<GEPOperator>(&value)) {
    const std::optional<uint32_t> distance = describe_step(*step);
    return distance ? std::optional(combine(Kind::Add, term_of(step->getPointerOperand()), *distance)) : std::nullopt;
  }
  if (auto *cast = dyn_cast<AddrSpaceCastOperator>(&value))
    return term_of(cast->getPointerOperand());
  if (auto *call = dyn_cast<CallInst>(&value))
    return describe_call(*call);
  if (auto *load = dyn_cast<LoadInst>(&value))
    return describe_member(*load, bits);
  auto *instruction = dyn_cast<Instruction>(&value);
  if (instruction && fits_a_term(*instruction->getOperand(0)->getType()))
    return describe_operation(*instruction, bits);
  return std::nullopt;
}

std::optional<uint32_t> TermBuilder::describe_operation(Instruction &instruction, unsigned bits) {
  const auto binary = [&](Kind kind, bool is_signed = false) {
    const uint32_t left = term_of(instruction.getOperand(0));
    return combine(kind, left, term_of(instruction.getOperand(1)), is_signed);
  };
  switch (const unsigned opcode = instruction.getOpcode()) {
  case Instruction::Trunc:
  case Instruction::ZExt:
  case Instruction::SExt:
    return resize(term_of(instruction.getOperand(0)), bits, opcode == Instruction::SExt);
  case Instruction::Add:
    return binary(Kind::Add);
  case Instruction::Sub:
    return binary(Kind::Subtract);
  case Instruction::Mul:
    return binary(Kind::Multiply);
  case Instruction::Shl:
    return binary(Kind::ShiftLeft);
  case Instruction::LShr:
  case Instruction::AShr:
    return binary(Kind::ShiftRight, opcode == Instruction::AShr);
  case Instruction::And:
    return binary(Kind::And);
  case Instruction::UDiv:
  case Instruction::SDiv:
    return binary(Kind::Divide, opcode == Instruction::SDiv);
  case Instruction::URem:
  case Instruction::SRem: {
    // In terms of the quotient, so that `i / w * w + i % w` is seen to be i.
    const uint32_t quotient = binary(Kind::Divide, opcode == Instruction::SRem);
    const uint32_t whole = combine(Kind::Multiply, quotient, term_of(instruction.getOperand(1)));
    return combine(Kind::Subtract, term_of(instruction.getOperand(0)), whole);
  }
  default:
    return std::nullopt;
  }
}

std::optional<uint32_t> TermBuilder::describe_call(CallInst &call) {
  if (auto *extreme = dyn_cast<MinMaxIntrinsic>(&call)) {
    const uint32_t left = term_of(extreme->getLHS());
    return combine(ICmpInst::isLT(extreme->getPredicate()) ? Kind::Minimum : Kind::Maximum, left,
                   term_of(extreme->getRHS()), extreme->isSigned());
  }
  const Function *callee = call.getCalledFunction();
  if (!callee || !callee->isDeclaration() || !call.getType()->isIntegerTy(size_bits))
    return std::nullopt;
  const StringRef name = overloaded_name(callee->getName());
  const auto of = [&](Kind kind, uint64_t d) { return add({.kind = kind, .bits = uint8_t(size_bits), .value = d}); };
  const auto scale = [&](Kind kind, uint64_t d) {
    return combine(Kind::Multiply, of(kind, d), of(Kind::LocalSize, d));
  };
  const auto index = [&](uint64_t d) { return combine(Kind::Add, scale(Kind::GroupId, d), of(Kind::LocalId, d)); };
  if (const bool is_global = name == "get_global_linear_id"; is_global || name == "get_local_linear_id") {
    uint32_t linear = constant(0, size_bits);
    for (uint64_t d = 3; d-- > 0;) {
      linear = combine(Kind::Multiply, linear, is_global ? scale(Kind::GroupCount, d) : of(Kind::LocalSize, d));
      linear = combine(Kind::Add, linear, is_global ? index(d) : of(Kind::LocalId, d));
    }
    return linear;
  }

  const auto *dimension = call.arg_size() == 1 ? dyn_cast<ConstantInt>(call.getArgOperand(0)) : nullptr;
  if (!dimension || dimension->getValue().uge(3))
    return std::nullopt;
  const uint64_t d = dimension->getZExtValue();
  if (name == "get_global_id")
    return combine(Kind::Add, index(d), of(Kind::GlobalOffset, d));
  if (name == "get_global_size")
    return scale(Kind::GroupCount, d);
  const Kind kind = StringSwitch<Kind>(name)
                        .Case("get_local_id", Kind::LocalId)
                        .Case("get_group_id", Kind::GroupId)
                        .Cases({"get_local_size", "get_enqueued_local_size"}, Kind::LocalSize)
                        .Case("get_num_groups", Kind::GroupCount)
                        .Case("get_global_offset", Kind::GlobalOffset)
                        .Default(Kind::Unknown);
  return kind == Kind::Unknown ? std::nullopt : std::optional(of(kind, d));
}

std::optional<uint32_t> TermBuilder::describe_counter(PHINode &phi, unsigned bits) {
  const llvm::Loop *loop = loops.getLoopFor(phi.getParent());
  BasicBlock *entry = nullptr, *latch = nullptr;
  if (!loop || loop->getHeader() != phi.getParent() || !loop->getIncomingAndBackEdge(entry, latch))
    return std::nullopt;
  // Whatever a variable becomes later, the first iteration sees its start, and many loops over rows have no other.
  const auto carried = [&](uint32_t later) {
    const uint32_t start = term_of(phi.getIncomingValueForBlock(entry));
    return add({Kind::Carried, uint8_t(bits), false, start, later, loop_numbers.lookup(loop)});
  };
  auto *next = dyn_cast<Instruction>(phi.getIncomingValueForBlock(latch));
  if (!next || isa<PHINode>(next) || next->getNumOperands() < 2 || next->getOperand(0) != &phi)
    return carried(unknown(bits));

  using namespace PatternMatch;
  if (match(next, m_CombineOr(m_Shr(m_Value(), m_NonNegative()), m_IDiv(m_Value(), m_StrictlyPositive()))))
    return towards_zero(term_of(phi.getIncomingValueForBlock(entry)),
                        is_contained({Instruction::AShr, Instruction::SDiv}, next->getOpcode()));

  // The step may be computed inside the loop, even from the counter, so the counter is Unknown while its step is
  // described.
  const uint32_t placeholder = terms[&phi] = unknown(bits);
  std::optional<uint32_t> step;
  if (auto *advance = dyn_cast<GEPOperator>(next))
    step = describe_step(*advance);
  else if (next->getOpcode() == Instruction::Add || next->getOpcode() == Instruction::Sub)
    step = term_of(next->getOperand(1));
  if (!step || !is_launch_invariant[*step])
    return carried(placeholder);
  const uint32_t count = resize(add({.kind = Kind::Iteration, .value = loop_numbers.lookup(loop)}), bits, false);
  const uint32_t distance = combine(Kind::Multiply, count, *step);
  return combine(next->getOpcode() == Instruction::Sub ? Kind::Subtract : Kind::Add,
                 term_of(phi.getIncomingValueForBlock(entry)), distance);
}

/// An unknown value between `start` and zero, such as `s` in `for (s = n; s > 0; s /= 2)`.
uint32_t TermBuilder::towards_zero(uint32_t start, bool is_signed) {
  const unsigned bits = summary.terms[start].bits;
  const uint32_t zero = constant(0, bits);
  const uint32_t lowest = combine(Kind::Minimum, start, zero, is_signed);
  const uint32_t at_least_lowest = combine(Kind::Maximum, unknown(bits), lowest, is_signed);
  return combine(Kind::Minimum, at_least_lowest, combine(Kind::Maximum, start, zero, is_signed), is_signed);
}

std::optional<uint32_t> TermBuilder::describe_member(LoadInst &load, unsigned bits) {
  APInt offset(size_bits, 0);
  auto *argument =
      dyn_cast<llvm::Argument>(load.getPointerOperand()->stripAndAccumulateConstantOffsets(layout, offset, true));
  if (!argument || !argument->hasByValAttr() || !is_only_read(*argument) || bits % 8 != 0)
    return std::nullopt;
  const ArgumentInfo &place = info.arguments[argument->getArgNo()];
  if (offset.uge(place.size) || offset.getZExtValue() + bits / 8 > place.size)
    return std::nullopt;
  return add({.kind = Kind::Parameter, .bits = uint8_t(bits), .value = place.offset + offset.getZExtValue()});
}

std::optional<uint32_t> TermBuilder::describe_step(GEPOperator &step) {
  SmallMapVector<Value *, APInt, 4> indices;
  APInt fixed(size_bits, 0);
  if (!step.collectOffset(layout, size_bits, indices, fixed))
    return std::nullopt;
  uint32_t distance = constant(fixed.getZExtValue(), size_bits);
  for (auto &[index, scale] : indices) {
    if (!fits_a_term(*index->getType()))
      return std::nullopt;
    const uint32_t wide = resize(term_of(index), size_bits, true);
    distance = combine(Kind::Add, distance, combine(Kind::Multiply, wide, constant(scale.getZExtValue(), size_bits)));
  }
  return distance;
}

void TermBuilder::add_conditions(Value *condition, bool is_true, std::vector<Condition> &conditions) {
  using namespace PatternMatch;
  Value *a = nullptr, *b = nullptr;
  if (conditions.size() >= max_height || ++visited_conditions > max_visited_conditions)
    return;
  if (auto *phi = dyn_cast<PHINode>(condition))
    return add_short_circuit(*phi, is_true, conditions);
  if (match(condition, m_Not(m_Value(a))))
    return add_conditions(a, !is_true, conditions);
  if (is_true ? match(condition, m_LogicalAnd(m_Value(a), m_Value(b)))
              : match(condition, m_LogicalOr(m_Value(a), m_Value(b)))) {
    add_conditions(a, is_true, conditions);
    return add_conditions(b, is_true, conditions);
  }
  auto *comparison = dyn_cast<ICmpInst>(condition);
  if (!comparison || !fits_a_term(*comparison->getOperand(0)->getType()))
    return;
  const ICmpInst::Predicate predicate = is_true ? comparison->getPredicate() : comparison->getInversePredicate();
  Condition known{Condition::Kind::LessOrEqual, !ICmpInst::isUnsigned(predicate), term_of(comparison->getOperand(0)),
                  term_of(comparison->getOperand(1))};
  if (ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate))
    std::swap(known.left, known.right);
  if (ICmpInst::isEquality(predicate))
    known.kind = predicate == ICmpInst::ICMP_EQ ? Condition::Kind::Equal : Condition::Kind::NotEqual;
  else if (ICmpInst::isStrictPredicate(predicate))
    known.kind = Condition::Kind::Less;
  conditions.push_back(known);
}

void TermBuilder::add_edge(BasicBlock &from, BasicBlock &to, std::vector<Condition> &conditions) {
  auto *branch = dyn_cast<BranchInst>(from.getTerminator());
  if (branch && branch->isConditional() && branch->getSuccessor(0) != branch->getSuccessor(1))
    add_conditions(branch->getCondition(), branch->getSuccessor(0) == &to, conditions);
}

/// The edges that every path to `block` takes after it has left `top`, which dominates it.
void TermBuilder::add_edges(const DomTreeNode &top, BasicBlock &block, const llvm::Loop *only_within,
                            std::vector<Condition> &conditions) {
  SmallVector<BasicBlock *> dominators;
  for (const DomTreeNode *node = tree.getNode(&block); node != &top; node = node->getIDom())
    dominators.push_back(node->getBlock());
  for (BasicBlock *to : reverse(dominators))
    if (BasicBlock *from = to->getSinglePredecessor(); from && (!only_within || loops.getLoopFor(from) == only_within))
      add_edge(*from, *to, conditions);
}

/// The test `a && b` of a loop is a phi that is false on every way in but one. If it is true, control came that way.
/// What was computed on that way cannot be computed again without passing the phi, unless the way starts at the phi.
void TermBuilder::add_short_circuit(PHINode &phi, bool is_true, std::vector<Condition> &conditions) {
  BasicBlock *join = phi.getParent(), *way = nullptr;
  for (auto [value, block] : zip(phi.incoming_values(), phi.blocks())) {
    if (const auto *fixed = dyn_cast<ConstantInt>(value); fixed && fixed->isOne() != is_true)
      continue;
    if (std::exchange(way, block))
      return;
  }
  const llvm::Loop *loop = loops.getLoopFor(join);
  if (!way || tree.dominates(join, way) || loops.getLoopFor(way) != loop)
    return;
  add_edges(*tree.getNode(join)->getIDom(), *way, loop, conditions);
  add_edge(*way, *join, conditions);
  add_conditions(phi.getIncomingValueForBlock(way), is_true, conditions);
}

std::vector<Condition> TermBuilder::guards_of(BasicBlock &block, const llvm::Loop *only_within) {
  std::vector<Condition> conditions;
  visited_conditions = 0;
  add_edges(*tree.getRootNode(), block, only_within, conditions);
  return conditions;
}

} // namespace rvx::compiler
