#pragma once

#include "rvx/compiler/types.h"

namespace rvx::compiler {

/// How many work-items a box of this size holds.
inline uint64_t volume(const Size3 &size) { return size[0] * size[1] * size[2]; }

} // namespace rvx::compiler
