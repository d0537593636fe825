#pragma once

#include "transport/transport.h"

namespace rvx::kmd::ring {

/// The transport that starts QEMU's `virt` machine. `device` must outlive it.
std::unique_ptr<Transport> make_qemu_transport(const description::Device &device, int ordinal);

} // namespace rvx::kmd::ring
