#pragma once

#include "card/link.h"

namespace rvx::kmd::ring {

/// The transport for a device whose memory the host can neither map nor see coherently. docs/memory.md describes it.
std::unique_ptr<Transport> make_card_transport(std::unique_ptr<Link> link, unsigned harts);

} // namespace rvx::kmd::ring
