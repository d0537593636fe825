#pragma once

#include "workgroup/item_function.h"

namespace rvx::compiler {

/// Checks each access to global, constant and local memory against the object that its pointer was derived from or,
/// where that is not known, against all objects. It must also be aligned, and a write needs an object that is not
/// read-only. The function should be in SSA form and otherwise unoptimised.
void add_bounds_checks(const ItemFunction &item, const KernelInfo &info, const Variant &variant);

} // namespace rvx::compiler
