// The tools that watch the driver. Each is an Observer, and each function here returns null unless its tool is in use.
#pragma once

#include "launch/observer.h"

namespace rvx::umd {

/// `rvx prof`: with RVX_PROFILE, writes a record of each launch and transfer.
std::unique_ptr<Observer> make_profiler();

/// `rvx run --verify`: with RVX_VERIFY, compares each launch with plain scalar code.
std::unique_ptr<Observer> make_verifier();

/// `rvx export`: with RVX_EXPORT_FOLDER, saves one launch with all the memory that it reads and writes.
std::unique_ptr<Observer> make_exporter();

/// `rvx debug`: with RVX_DEBUG_FOLDER, gives the debugger each kernel's source and symbols.
std::unique_ptr<Observer> make_debugger_link();

/// `rvx run`: with RVX_ERROR_FILE, records each launch that fails, and folds the reports that repeat.
std::unique_ptr<Observer> make_failure_counter();
/// Adds a line to the file that RVX_ERROR_FILE names. That is how `rvx` learns of an error in any process. False if
/// there is no such file, or it cannot be written.
bool record_error(std::string text);

/// Those that are in use.
std::vector<std::unique_ptr<Observer>> make_observers();

} // namespace rvx::umd
