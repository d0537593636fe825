#pragma once

namespace rvx::compiler {

/// `rvx-compiler FILE KERNEL FOLDER ...`, for those who work on the compiler. Returns the exit status.
int run_by_hand(int count, char **arguments);

} // namespace rvx::compiler
