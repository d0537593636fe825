// How `rvx run --error-exitcode` learns of a fault or a difference, in whichever process it happens.
#pragma once

#include "options.h"

#include <fstream>

namespace rvx::umd {

/// Creates the file that RVX_ERROR_FILE names, if it names one.
inline void mark_error() {
  if (!options().error_file.empty())
    std::ofstream(options().error_file, std::ios::app).flush();
}

} // namespace rvx::umd
