#pragma once

#include "rvx/compiler/types.h"
#include "rvx/description/core_keys.h"
#include "rvx/description/description.h"

#include <algorithm>

namespace rvx::compiler {

/// What to compile for, with no device running. A running device that has this description gets the same code.
inline Target target_for(const description::Device &device) {
  const uint64_t memory = device.global_memory_bytes;
  return {.isa = device.isa.text,
          .abi = device.abi,
          .vlen = device.vlen,
          .local_memory_bytes = device.local_memory_bytes,
          .stack_bytes = device.stack_bytes,
          .builtin_files = {device.builtin_sources.begin(), device.builtin_sources.end()},
          .sysroot = device.sysroot,
          .max_buffer_bytes = std::max(memory / 4, std::min<uint64_t>(memory, 32 << 20)),
          .cpu = device.cpu,
          .timing = description::core_keys(device.timing),
          .emulator = description::emulator_source(device.instructions)};
}

} // namespace rvx::compiler
