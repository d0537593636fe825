// Decides which launches of an in-order sequence move, and which merge.
#pragma once

#include "rvx/fusion/footprint.h"
#include "rvx/fusion/recipe.h"

#include <algorithm>
#include <string_view>

namespace rvx::fusion {

/// Addresses from `begin` up to, but not including, `end`.
struct Range {
  uint64_t begin = 0, end = 0;

  bool empty() const { return begin >= end; }
  bool overlaps(const Range &other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
  bool contains(const Range &other) const { return begin <= other.begin && other.end <= end; }
  bool operator==(const Range &) const = default;
};

struct Argument {
  enum class Kind : uint8_t {
    Other, ///< never shared between the parts of a merged kernel
    Index, ///< an integer on which addresses or guards depend
    Global,
    Constant,
  };

  Kind kind = Kind::Other;
  uint32_t bytes = 0;
  uint64_t value = 0;               ///< the integer, or the address that the pointer or image has
  Range allocation;                 ///< the root allocation; empty if there is none
  uint64_t local_bytes = 0;         ///< what a local pointer points to
  bool is_shared_with_host = false; ///< the host may use it while the kernel runs

  bool operator==(const Argument &) const = default;
};

/// A launch, or a transfer, fill or copy.
struct Statement {
  std::vector<uint32_t> after; ///< earlier statements that it waits for, whatever it touches
  bool waits_outside = false;  ///< it also waits for an unfinished command that is not in the sequence

  // A launch:
  const Summary *summary = nullptr; ///< without an obstacle
  const Footprint *footprint = nullptr;
  Grid grid;
  std::vector<Argument> arguments;
  uint64_t argument_bytes = 0, local_bytes = 0; ///< with room for alignment
  bool may_time_out = false;

  // Any other:
  Range source, destination;
  bool is_dense = false; ///< it writes every byte of `destination`

  bool operator==(const Statement &) const = default;
};

struct Limits {
  uint64_t argument_bytes = 0, local_bytes = 0;
  uint64_t launches = 16;
  uint64_t instructions = 20'000;
  bool may_reorder = true; ///< if not, no statement passes another, so only neighbours merge
};

/// One statement, or several launches as one.
struct Step {
  std::vector<uint32_t> statements;
  Recipe recipe;            ///< if there are several
  uint64_t saved_bytes = 0; ///< an estimate of the memory traffic that merging them avoids
  /// It changes nothing that it has read, so its parts can run again after it has stopped halfway.
  bool is_repeatable = false;
};

/// An access of one launch.
struct Site {
  uint32_t statement = 0;
  const Access *access = nullptr; ///< null if there is none

  explicit operator bool() const { return access != nullptr; }
};

/// The accesses that a reason is about: none, one or two.
using Sites = std::array<Site, 2>;

/// Why two launches, one after the other, stay apart.
struct Refusal {
  uint32_t first = 0, second = 0;
  std::string_view reason; ///< static
  Sites sites;
};

inline constexpr std::string_view sizes_differ = "their global or local sizes differ";

struct Plan {
  std::vector<Step> steps; ///< in the order to run them
  std::vector<Refusal> refusals;
};

/// `released` are allocations that nothing will use after these statements.
Plan make_plan(std::span<const Statement> statements, std::span<const Range> released, const Limits &limits);

} // namespace rvx::fusion
