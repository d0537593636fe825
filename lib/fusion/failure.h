// When a merged kernel faults, each of its parts has run for some work-items and not for others. The driver then runs
// the parts again by themselves, so that only the faulty one fails, and only what waits for it is skipped.
//
// Legal when no part may fail, or else:
// - no part writes what it or an earlier part reads, so that the second run starts from the same data;
// - no part waits for one that may fail, since it would be skipped after it had written;
// - no part overwrites the stores of one that may fail, since the fault could be optimised away with those stores.
#pragma once

#include "dependences.h"

namespace rvx::fusion {

/// Whether these launches, merged in this order, can run again after they have stopped halfway.
bool is_repeatable(std::span<const uint32_t> parts, const Dependences &dependences);

/// Why a failure of these launches, merged in this order, could end otherwise than without fusion.
Objection failure_objection(std::span<const uint32_t> parts, const Dependences &dependences);

} // namespace rvx::fusion
