// One launch, as the driver hands it to `rvx export`. Both come from one build, so the file has no version.
#pragma once

#include "rvx/support/result.h"

#include <array>
#include <cstdint>
#include <filesystem>
#include <vector>

namespace rvx::capture {

/// The driver adds a line to this file for each launch, with the kernel's name, until it has captured one.
inline constexpr const char *launches_file = "launches";
/// The first process to create this folder captures its launch, and leaves either the launch or the reason for
/// refusing it there.
inline constexpr const char *result_folder = "result", *launch_file = "launch", *refusal_file = "refusal";

/// A 64-bit word that holds an address in one of the regions.
struct Pointer {
  uint64_t at = 0;                 ///< the word's own offset
  uint64_t region = 0, offset = 0; ///< where it points: an index into Launch::regions, and an offset there
};

struct Content {
  std::string bytes;
  std::vector<Pointer> pointers; ///< by rising `at`
};

/// Memory that the launch can reach.
struct Region {
  std::string name; ///< as the user knows it, such as an argument's name
  uint64_t address = 0;
  bool is_code = false;
  Content before;
  Content after; ///< empty if the kernel may not write here
  /// A bit for each byte of `after` that came from memory which the kernel never wrote; empty if there is none.
  std::string unchecked;
};

struct Argument {
  std::string declaration;
  uint64_t offset = 0;
};

/// How a launch failed on the device.
struct Fault {
  enum class Kind : uint64_t { None, Load, Store, StackOverflow, Other };
  Kind kind = Kind::None;
  uint64_t address = 0; ///< of a load or a store
  std::string text;
};

struct Launch {
  std::string kernel;
  std::string description; ///< the path of the device's description file
  std::string elf;         ///< kernel.so
  Pointer entry;
  int64_t emulator = 0; ///< from `entry` to where the models of the device's instructions start; 0 without any
  uint64_t dimensions = 0;
  std::array<uint64_t, 3> groups{}, local_size{}, offset{};
  uint64_t stack_bytes = 0, local_bytes = 0;
  std::vector<Argument> arguments;
  Content argument_block;
  std::vector<Region> regions;
  std::string printed;
  Fault fault; ///< with one, no region has an `after`
};

Result<> save(const std::filesystem::path &path, const Launch &launch);
Result<Launch> load(const std::filesystem::path &path);

} // namespace rvx::capture
