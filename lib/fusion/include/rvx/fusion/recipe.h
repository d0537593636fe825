// How several kernels become one. It names no address or value, so it stays the same from launch to launch.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

namespace rvx::fusion {

struct Recipe {
  /// A parameter of the merged kernel. Arguments that are equal share one, which lets values be forwarded.
  struct Parameter {
    uint32_t part = 0, argument = 0; ///< the first argument that it stands for
    bool is_exclusive = false;       ///< no other parameter points into its allocation
    bool is_scratch = false;         ///< and nothing needs what is stored there once the merged kernel has ended

    auto operator<=>(const Parameter &) const = default;
  };

  struct Part {
    bool after_barrier = false;
    bool joins_sweep = false;         ///< it shares the loop of the part before it
    std::vector<uint32_t> parameters; ///< for each of its arguments
    bool goes_round_once = false;     ///< none of its loops goes round a second time

    auto operator<=>(const Part &) const = default;
  };

  std::vector<Parameter> parameters;
  std::vector<Part> parts;

  auto operator<=>(const Recipe &) const = default;
};

} // namespace rvx::fusion
