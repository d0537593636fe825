#pragma once

#include "rvx/description/description.h"

#include <toml++/toml.h>

namespace rvx::description {

/// Runs the agent with no input, for the description of its machine. A process asks each command once.
Result<toml::table> ask_for_greeting(const Agent &agent);

} // namespace rvx::description
