// How fast a device is: its core, caches and memory. docs/timing.md describes the model that these figures drive.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rvx::description {

enum class InstructionClass : uint8_t {
#define SCALAR(name, key, opcode) name,
#define VECTOR(name, key, pseudo, scaling) name,
#include "instruction_classes.def"
};

/// What a description calls each class, in the order of the enumeration.
inline constexpr std::string_view instruction_class_keys[] = {
#define SCALAR(name, key, opcode) key,
#define VECTOR(name, key, pseudo, scaling) key,
#include "instruction_classes.def"
};

inline constexpr size_t instruction_classes = std::size(instruction_class_keys);

constexpr bool is_vector(InstructionClass kind) { return kind >= InstructionClass::VectorInteger; }

/// Replaces part of a class's cost. For a vector class both figures are those of one register (LMUL 1): a group of n
/// registers has n times the occupancy, and its latency is longer by the occupancy that this adds.
struct CostOverride {
  std::optional<unsigned> latency;   ///< cycles until the result can be used
  std::optional<unsigned> occupancy; ///< cycles for which the instruction keeps its pipe busy
};

enum class Sharing : uint8_t { Private, Cluster, Device };

/// A level of data cache. `bytes` is a multiple of `line_bytes * ways`, and `line_bytes` a power of two.
struct Cache {
  uint64_t bytes = 0; ///< of one instance: a hart's, a cluster's or the device's
  unsigned line_bytes = 64;
  unsigned ways = 8;
  unsigned latency = 0; ///< cycles from a load to its use, if this level has the line
  Sharing sharing = Sharing::Private;
  unsigned bytes_per_cycle = 32; ///< that one instance gives the level before it; unused for the first level
};

inline constexpr size_t most_cache_levels = 4;
inline constexpr unsigned least_line_bytes = 16, most_line_bytes = 4096, most_ways = 64;
inline constexpr uint64_t most_cache_bytes = uint64_t{1} << 30;
inline constexpr unsigned most_issue_width = 16, most_window = 1024, most_misses_in_flight = 64;
inline constexpr unsigned most_cost_cycles = 10000; ///< for a latency, an occupancy or a penalty

inline constexpr std::string_view generic_cpu = "generic";

struct Timing {
  std::string cpu{generic_cpu}; ///< whose pipes and costs these are: one of cpus()
  uint64_t clock_hz = 0;
  unsigned datapath_bits = 0; ///< a power of two. 0, or more than VLEN, means as wide as VLEN.
  unsigned issue_width = 0;   ///< instructions in a cycle
  unsigned window = 0;        ///< instructions in flight if the core runs them out of order; 0 if in order
  unsigned mispredict_penalty = 0;
  std::map<InstructionClass, CostOverride> costs;

  /// Nearest first; may be empty. No level is less shared than the one before it, or has shorter lines.
  std::vector<Cache> caches;
  unsigned misses_in_flight = 0;        ///< lines that a hart can be waiting for, prefetched ones included; at least 1
  unsigned prefetch_lines = 0;          ///< how far ahead of a stream the prefetcher runs; 0 for no prefetcher
  double memory_latency_ns = 0;         ///< from a load to its use, if no cache has the line
  uint64_t memory_bytes_per_second = 0; ///< for all harts together
};

/// A 64-bit processor that LLVM knows, or the generic core.
struct Cpu {
  std::string_view name;
  std::string_view isa;  ///< as -march takes it, with every extension that LLVM gives it; empty for the generic core
  unsigned vlen = 0;     ///< bits; 0 without a vector unit, and for the generic core
  bool has_model = true; ///< false if LLVM has no scheduling model for it, so that it has the generic core's costs
};

/// Sorted by name.
std::span<const Cpu> cpus();

/// The figures that a description starts from. Empty unless `cpu` is one of cpus().
std::optional<Timing> default_timing(std::string_view cpu = generic_cpu);

} // namespace rvx::description
