// Sub-groups that wait for each other by polling memory. They share a hart, so the one that polls has to yield.
#pragma once

#include "workgroup/item_function.h"

namespace rvx::compiler {

/// In a kernel that uses sub-group built-ins, adds a yield to each loop that may wait (see ir/waiting.h). False if it
/// has none.
bool add_yields(ItemFunction &item);

/// A yield is a sync point at which every other work-item that can go on is run. Unlike a sub-group barrier, it does
/// not make the lanes wait for each other.
bool is_yield(const llvm::CallInst &point);

} // namespace rvx::compiler
