#pragma once

#include "rvx/kmd.h"

#include <string>

namespace rvx::kmd {

/// One line on a launch that did not succeed.
std::string describe_failure(rvxStatus status, const rvxFault &fault);

} // namespace rvx::kmd
