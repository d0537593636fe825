// The section [agent], and the keys that an agent's machine fills in.
#pragma once

#include "rvx/description/description.h"
#include "table.h"

namespace rvx::description {

/// Does nothing unless the description chooses the agent. It may ask that, and add the answers to `root`, which is what
/// `table` reads. So it comes before the other keys are read.
void read_agent(toml::table &root, const Table &table, Device &device);

} // namespace rvx::description
