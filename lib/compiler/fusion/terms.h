#pragma once

#include "rvx/compiler/types.h"
#include "rvx/fusion/summary.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

#include <map>

namespace rvx::compiler {

/// Describes a kernel's integers and conditions as terms: expressions over ids, arguments and iteration counts, which
/// the driver evaluates for each launch (see rvx/fusion/summary.h). Flags such as `nsw` are ignored, since kernels do
/// overflow.
class TermBuilder {
public:
  /// Also adds the kernel's loops.
  TermBuilder(llvm::Function &kernel, const KernelInfo &info, fusion::Summary &summary);

  /// An integer's value, or a pointer's offset from the one argument or variable that it is derived from.
  uint32_t term_of(llvm::Value *value);
  uint32_t unknown(unsigned bits);

  /// Whether the counter's loop is the summary's first.
  bool is_in_first_loop(const llvm::PHINode &counter) const;

  /// The branch conditions that are true whenever `block` runs; with `only_within`, just those tested in that loop and
  /// in none inside it.
  std::vector<fusion::Condition> guards_of(llvm::BasicBlock &block, const llvm::Loop *only_within = nullptr);

private:
  using Kind = fusion::Term::Kind;

  uint32_t add(const fusion::Term &term);
  uint32_t constant(uint64_t value, unsigned bits);
  uint32_t combine(Kind kind, uint32_t left, uint32_t right, bool is_signed = false);
  uint32_t resize(uint32_t term, unsigned bits, bool is_signed);

  std::optional<uint32_t> describe(llvm::Value &value, unsigned bits);
  std::optional<uint32_t> describe_operation(llvm::Instruction &instruction, unsigned bits);
  std::optional<uint32_t> describe_call(llvm::CallInst &call);
  std::optional<uint32_t> describe_counter(llvm::PHINode &phi, unsigned bits);
  uint32_t towards_zero(uint32_t start, bool is_signed);
  std::optional<uint32_t> describe_member(llvm::LoadInst &load, unsigned bits);
  std::optional<uint32_t> describe_step(llvm::GEPOperator &step);
  void add_conditions(llvm::Value *condition, bool is_true, std::vector<fusion::Condition> &conditions);
  void add_edge(llvm::BasicBlock &from, llvm::BasicBlock &to, std::vector<fusion::Condition> &conditions);
  void add_edges(const llvm::DomTreeNode &top, llvm::BasicBlock &block, const llvm::Loop *only_within,
                 std::vector<fusion::Condition> &conditions);
  void add_short_circuit(llvm::PHINode &phi, bool is_true, std::vector<fusion::Condition> &conditions);

  const KernelInfo &info;
  const llvm::DataLayout &layout;
  const unsigned size_bits; ///< the width of a pointer, and of size_t
  fusion::Summary &summary;
  llvm::DominatorTree tree;
  llvm::LoopInfo loops;
  llvm::DenseMap<const llvm::Loop *, uint32_t> loop_numbers;
  llvm::DenseMap<llvm::Value *, uint32_t> terms;
  std::map<fusion::Term, uint32_t> distinct;
  std::vector<unsigned> heights;
  std::vector<bool> is_launch_invariant; ///< whether a term has one value throughout a launch
  unsigned depth = 0, visited_conditions = 0;
};

} // namespace rvx::compiler
