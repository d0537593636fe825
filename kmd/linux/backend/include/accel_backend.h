#pragma once

#include "rvx/backend.h"

namespace rvx::kmd::accel {

/// The backend for a card behind the Linux kernel driver.
const rvxBackend *backend_table();

} // namespace rvx::kmd::accel
