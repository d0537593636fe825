#pragma once

#include "workgroup/item_function.h"

namespace rvx::compiler {

/// Makes the kernel report two accesses to local memory by different work-items, one of them a write, that nothing
/// orders. It runs after add_bounds_checks, whose checks of alignment it relies on.
void add_race_checks(const ItemFunction &item, const KernelInfo &info, const Target &target, const Variant &variant);

} // namespace rvx::compiler
