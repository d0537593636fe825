#pragma once

#include "card/link.h"

namespace rvx::kmd::ring {

/// The transport for a device that someone else started.
std::unique_ptr<Transport> make_attach_transport(const description::Attachment &attachment);

/// The same for a card, whose memory file is read and written and never mapped.
std::unique_ptr<Link> make_attach_link(const description::Attachment &attachment);

} // namespace rvx::kmd::ring
