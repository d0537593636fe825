#pragma once

#include "rvx/compiler/probe.h"
#include "workgroup/item_function.h"

namespace rvx::compiler {

// The two passes that make a probe (see rvx/compiler/probe.h). They take scalar code whose calls are inlined.

/// Gives the log's fill byte to private variables, local memory and the fourth element of a vector of three. It must
/// run before variables are promoted to registers, which loses the padding in structs.
void fill_uninitialized(const ItemFunction &item, const KernelInfo &info, const Variant &variant);

/// Logs each barrier, and each access to memory that is not private.
void log_accesses(const ItemFunction &item, const KernelInfo &info, const Variant &variant);

} // namespace rvx::compiler
