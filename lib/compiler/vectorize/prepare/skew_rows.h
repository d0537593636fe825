#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <vector>

namespace llvm {
class Function;
class Value;
} // namespace llvm

namespace rvx::compiler::lanes {

/// For each merged row, its copy of every value that differs between rows. The first row has the originals.
using RowCopies = std::vector<llvm::DenseMap<llvm::Value *, llvm::Value *>>;

/// In a loop such as a filter's `for (r...) sum += w[r] * in[y + r]`, each row reads what the next row read one
/// iteration earlier. This starts each row one iteration after the one before, so that they read it at the same time,
/// once. The filter may be centred, as with `r` from `-radius`, and `y + r` may be clamped.
void skew_rows(llvm::Function &function, const RowCopies &copies,
               llvm::function_ref<bool(const llvm::Value &)> is_row_id);

} // namespace rvx::compiler::lanes
