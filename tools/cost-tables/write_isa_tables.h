#pragma once

#include <llvm/Support/raw_ostream.h>

namespace rvx::description {

/// Defines what lib/description/isa_tables.h declares.
void write_isa_tables(llvm::raw_ostream &out);

} // namespace rvx::description
