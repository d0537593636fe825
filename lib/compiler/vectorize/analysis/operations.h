// Which form each instruction takes in a chunk. The cost model and the emitter both follow this.
#pragma once

#include "vectorize/analysis/shapes.h"

namespace rvx::compiler::lanes {

enum class Form {
  Scalar,     ///< once for the chunk
  Affine,     ///< scalar arithmetic on a base and a stride
  Vector,     ///< the same operation on all lanes
  Contiguous, ///< this and the next six are loads and stores
  Strided,
  Indexed,
  Repeated,       ///< a load in which neighbouring lanes share elements, as with the index `i / 2`
  Table,          ///< a load from a table that fits a few registers
  Broadcast,      ///< a load whose address is the same in all lanes if its guard holds
  LastLane,       ///< a store of different values to one address
  CombinedAtomic, ///< one atomic operation for all lanes
  SubGroup,
  Scalarized, ///< once for each active lane
};

/// For an access through a guarded address, this is the form while the guard holds.
Form form_of(const llvm::Instruction &instruction, const Shapes &shapes);

/// The form of a load or store whose address follows no pattern: Indexed or Scalarized.
Form irregular_form_of(const llvm::Instruction &access, const Shapes &shapes);

/// The elements that one work-item has of a value: more than one for an OpenCL vector that was left whole.
unsigned components_of(const llvm::Type *type);

/// LLVM splats a scalar with an insertelement and a shufflevector. For either of those, returns the scalar; else null.
llvm::Value *splat_source(const llvm::Instruction &instruction);

/// An address as `root + sum(terms)`, with sums in the indices taken apart where that leaves more of them uniform.
struct AddressParts {
  struct Term {
    llvm::Value *index;
    int64_t scale;
    bool is_signed; ///< how an index that is narrower than an address is extended
  };
  llvm::Value *root = nullptr;
  llvm::SmallVector<Term, 4> uniform, varying;
  enum class Reach {
    Anywhere,
    SmallOffset, ///< the varying terms add up to an unsigned 32-bit number
    SmallObject, ///< an access lies within `object`, although the root and each term may be anywhere
  } reach = Reach::Anywhere;
  llvm::Value *object = nullptr; ///< a variable of the program, of at most max_variable_bytes
};
AddressParts split_address(llvm::Value *address, const Shapes &shapes);

} // namespace rvx::compiler::lanes
