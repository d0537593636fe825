#pragma once

#include "codegen/machine.h"
#include "workgroup/item_function.h"

namespace rvx::compiler {

/// Makes `item` a chunk function if the work-item vectoriser takes it. Returns the vectoriser's remark.
std::string vectorize_items(ItemFunction &item, const Target &target, const Machine &machine);

} // namespace rvx::compiler
