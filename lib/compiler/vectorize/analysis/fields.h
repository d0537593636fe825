// Strided or indexed accesses to neighbouring fields, such as a pixel's channels, which can move together.
#pragma once

#include "vectorize/analysis/machine_ops.h"
#include "vectorize/analysis/operations.h"

#include <deque>

namespace rvx::compiler::lanes {

struct FieldGroup {
  /// Fields that lie side by side, and move as one vector element.
  struct Word {
    int64_t offset = 0;                               ///< in bytes, from the anchor's address
    llvm::SmallVector<llvm::Instruction *, 8> fields; ///< a power of two of them; null for one that is not accessed
  };
  enum class Method {
    Shifts,   ///< each record is one word, and the records of all lanes are one contiguous access
    Segments, ///< each record is a few words, which RVV's segment loads and stores take apart
    Words,    ///< a strided or indexed access for each word
  };

  Method method = Method::Words;
  llvm::SmallVector<Word, 8> words;
  llvm::Instruction *anchor = nullptr; ///< where the whole group moves: its first load or last store
  unsigned field_bits = 0;
  bool is_indexed = false;
  bool tests_alignment = false; ///< the words are not known to be aligned to their size
  unsigned overhang = 0;        ///< the bytes that segments load after the last field that is accessed

  bool is_store() const { return llvm::isa<llvm::StoreInst>(anchor); }
  unsigned bits_of(const Word &word) const { return word.fields.size() * field_bits; }
  unsigned widest_word_bits() const;
  /// Whether it moves together only when every lane is active.
  bool needs_all_lanes() const { return method == Method::Shifts || overhang != 0; }

  /// Adds its instructions, without those that compute indices.
  void add_to(Schedule &schedule, const Chunk &chunk, llvm::ArrayRef<const llvm::Value *> indices = {}) const;
  /// The registers that its words take while they move.
  unsigned registers(const Chunk &chunk, const Device &device) const;
};

class FieldGroups {
public:
  explicit FieldGroups(const Shapes &shapes);

  /// Null for an access that is better left alone.
  const FieldGroup *of(const llvm::Instruction *access) const { return by_member_.lookup(access); }

private:
  struct Open; ///< a group that may still gain members
  void close(const Open &open);

  const Shapes &shapes_;
  std::deque<FieldGroup> groups_;
  llvm::DenseMap<const llvm::Instruction *, const FieldGroup *> by_member_;
};

} // namespace rvx::compiler::lanes
