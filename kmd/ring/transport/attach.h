#pragma once

#include "transport/transport.h"

namespace rvx::kmd::ring {

/// The transport for a device that someone else started.
std::unique_ptr<Transport> make_attach_transport(const description::Attachment &attachment);

} // namespace rvx::kmd::ring
