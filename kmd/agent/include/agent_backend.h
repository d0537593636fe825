#pragma once

#include "rvx/backend.h"

namespace rvx::kmd {

/// The table of `backend = "agent"`.
const rvxBackend *agent_backend();

} // namespace rvx::kmd
