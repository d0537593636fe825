#pragma once

#include "backend/backend.h"

namespace rvx::kmd {

/// The backend for a device that someone else started, as `device.attach` says.
std::unique_ptr<Backend> make_attach_backend(const description::Device &device);

} // namespace rvx::kmd
