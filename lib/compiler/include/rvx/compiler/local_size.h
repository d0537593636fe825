// The local size of a launch that gives none. Needs no LLVM: link rvx_local_size.
#pragma once

#include "rvx/compiler/types.h"

namespace rvx::compiler {

/// A local size that divides `global` and has at most `max_items` work-items: rows long enough to fill vector
/// registers, in groups large enough to hide their dispatch and many enough to balance the harts. Similar launches get
/// the same size, since each size is compiled apart. Unused dimensions of `global` are 1.
Size3 choose_local_size(const Size3 &global, unsigned harts, uint64_t max_items, const KernelInfo &kernel,
                        const Target &target);

/// For a kernel that cannot tell how its work-items are grouped: extents that are powers of two, and need not divide
/// `global`. Launches of any size share a few of these, on grids that are padded to whole groups.
Size3 choose_padded_local_size(const Size3 &global, unsigned harts, uint64_t max_items, const Target &target);

/// For such a kernel, in place of the application's `local`: smaller groups if harts would be idle, and larger ones if
/// there are very many. Each extent is that of `local` times or over a power of two. A larger one need not divide
/// `global`. A row that has `long_row` work-items grows no longer.
Size3 regroup(const Size3 &local, const Size3 &global, unsigned harts, uint64_t max_items, uint64_t long_row,
              const Target &target);

/// Whether `local` leaves most lanes or most harts idle, where `padded` would not.
bool is_much_slower(const Size3 &local, const Size3 &padded, const Size3 &global, unsigned harts, const Target &target);

} // namespace rvx::compiler
