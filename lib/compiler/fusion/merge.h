#pragma once

#include "frontend/frontend.h"
#include "rvx/compiler/fusion.h"

namespace rvx::compiler {

/// Builds one kernel that runs the recipe's parts one after the other in each work-item.
Outcome<MergedKernel> make_merged_kernel(Session &session, const MergeJob &job);

} // namespace rvx::compiler
