// The local size of a launch that gives none. Needs no LLVM: link rvx_local_size.
#pragma once

#include "rvx/compiler/types.h"

namespace rvx::compiler {

/// A local size that divides `global` and has at most `max_items` work-items: rows long enough to fill vector
/// registers, in groups large enough to hide their dispatch and many enough to balance the harts. Similar launches get
/// the same size, since each size is compiled apart. Unused dimensions of `global` are 1.
Size3 choose_local_size(const Size3 &global, unsigned harts, uint64_t max_items, const KernelInfo &kernel,
                        const Target &target);

} // namespace rvx::compiler
