#pragma once

#include "pocl/pocl_core.h"

namespace rvx::umd {

/// From here on, a forked child's calls on the objects that it inherited return at once.
void guard_forked_children(cl_device_id device);

} // namespace rvx::umd
