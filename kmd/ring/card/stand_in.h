#pragma once

#include "card/link.h"

namespace rvx::kmd::ring {

/// A card under QEMU, whose firmware holds back every write until it is flushed. `device` must outlive it.
std::unique_ptr<Link> make_stand_in(const description::Device &device, int ordinal);

} // namespace rvx::kmd::ring
