// Strided accesses to the fields of one small record, such as a pixel's channels, which can move together.
#pragma once

#include "vectorize/analysis/operations.h"

#include <deque>

namespace rvx::compiler::lanes {

struct FieldGroup {
  enum class Method {
    Shifts,   ///< contiguous, with each record as one wider element
    Compress, ///< a contiguous load, from which each field is picked
    Segments, ///< RVV's segment loads and stores
  };

  llvm::SmallVector<llvm::Instruction *, 8> members; ///< one for each field of the record; null if it is not accessed
  llvm::Instruction *anchor = nullptr;               ///< where the whole group moves: its first load or last store
  unsigned field_bits = 0;
  Method method = Method::Segments;
  unsigned registers = 0; ///< that the records of all lanes take
  double slots = 0;
};

class FieldGroups {
public:
  explicit FieldGroups(const Shapes &shapes);

  /// Null for an access that is better left strided.
  const FieldGroup *of(const llvm::Instruction *access) const { return by_member_.lookup(access); }

private:
  struct Open; ///< a group that may still gain members
  void close(const Open &open);

  const Shapes &shapes_;
  std::deque<FieldGroup> groups_;
  llvm::DenseMap<const llvm::Instruction *, const FieldGroup *> by_member_;
};

} // namespace rvx::compiler::lanes
