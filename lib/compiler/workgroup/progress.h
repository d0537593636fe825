// Sub-groups that wait for each other by polling memory. They share a hart, so the one that polls has to yield.
#pragma once

#include "workgroup/item_function.h"

namespace rvx::compiler {

/// If a kernel that knows of sub-groups has loops that may wait, gives each a yield. False if it has none.
bool add_yields(ItemFunction &item);

/// A yield is a stop at which every other work-item that can go on gets a turn. It brings no lanes together.
bool is_yield(const llvm::CallInst &stop);

} // namespace rvx::compiler
