// The driver's environment variables, read once.
#pragma once

#include "rvx/compiler/types.h"
#include "rvx/support/result.h"

namespace rvx::umd {

enum class FusionMode { Auto, Always, Off };

struct Options {
  compiler::VectorizeMode vectorize = compiler::VectorizeMode::Auto; ///< RVX_VECTORIZE
  FusionMode fusion = FusionMode::Auto;                              ///< RVX_FUSION
  uint64_t timeout_ns = 0;                                           ///< RVX_TIMEOUT
  bool check = false;                                                ///< RVX_CHECK
  bool verify = false;                                               ///< RVX_VERIFY
  bool debug = false;                                                ///< RVX_DEBUG
  std::string profile_folder;                                        ///< RVX_PROFILE
  std::string error_file;                                            ///< RVX_ERROR_FILE
  std::string debug_folder;                                          ///< RVX_DEBUG_FOLDER
  struct Export {
    std::string folder;  ///< RVX_EXPORT_FOLDER
    std::string kernel;  ///< RVX_EXPORT_KERNEL; empty for any
    uint64_t launch = 1; ///< RVX_EXPORT_LAUNCH
  } exporting;
};

/// The options, or which variable is wrong and what it may be.
const Result<Options> &read_options();

/// Only once read_options has succeeded, as it has wherever a device exists.
inline const Options &options() { return *read_options(); }

} // namespace rvx::umd
