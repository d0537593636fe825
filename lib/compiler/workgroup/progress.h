// Sub-groups that wait for each other by polling memory. They share a hart, so the one that polls has to yield.
#pragma once

#include "workgroup/item_function.h"

namespace rvx::compiler {

/// Marks the item function of a kernel that knows of sub-groups. Only those may rely on their progress.
inline constexpr llvm::StringLiteral sub_group_attribute = "rvx-sub-groups";

/// If such a function has loops that may wait, gives each a yield. False if it has none.
bool add_yields(ItemFunction &item);

/// A yield is a stop at which every other work-item that can go on gets a turn. It brings no lanes together.
bool is_yield(const llvm::CallInst &stop);

} // namespace rvx::compiler
