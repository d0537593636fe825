// Legal when: the client's rules name every source of divergence and every join. The result is then conservative: a
// value counts as uniform only if nothing that it depends on is divergent.
#include "ir/uniformity.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace rvx::compiler {

Uniformity::Uniformity(Function &function, Rules rules) : rules_(std::move(rules)) {
  for (Instruction &instruction : instructions(function))
    if (rules_.is_source(instruction))
      reach(instruction);
  propagate();
}

void Uniformity::mark_divergent(Instruction &instruction) {
  if (divergent_.insert(&instruction).second)
    pending_.push_back(&instruction);
  propagate();
}

void Uniformity::forget(Instruction &instruction) {
  divergent_.erase(&instruction);
  exempted_.remove(&instruction);
}

void Uniformity::reach(Instruction &instruction) {
  if (rules_.is_exempt && rules_.is_exempt(instruction))
    exempted_.insert(&instruction);
  else if (divergent_.insert(&instruction).second)
    pending_.push_back(&instruction);
}

void Uniformity::propagate() {
  while (!pending_.empty()) {
    Instruction *instruction = pending_.pop_back_val();
    for (User *user : instruction->users())
      reach(*cast<Instruction>(user));
    if (instruction->isTerminator() && rules_.joins_after)
      for (BasicBlock *join : rules_.joins_after(*instruction->getParent()))
        for (PHINode &phi : join->phis())
          reach(phi);
  }
}

} // namespace rvx::compiler
