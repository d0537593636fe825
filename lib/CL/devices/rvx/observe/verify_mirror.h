// Saves the memory that a launch can reach, and runs launches on copies of it. These functions throw Unverifiable.
#pragma once

#include "launch/launch.h"

#include <span>

namespace rvx::umd {

struct Unverifiable {
  std::string_view reason; ///< one of `reasons`
};

/// Why a launch was not verified, as the summary says it.
namespace reasons {
inline constexpr std::string_view reads_csr = "reads a CSR", faults = "faults",
                                  does_not_end = "does not end on a copy, and may wait for the host",
                                  fails_on_copy = "reaches memory that was not copied",
                                  scalar_fails = "fails as scalar code", no_room = "has too much memory to copy",
                                  needs_paging = "has program-scope variables, and the device no paging",
                                  no_mirrors = "runs on a backend without mirror contexts",
                                  device_fails = "lost the device";
} // namespace reasons

using Launches = std::span<const Launch>;

/// Gives each launch its kernel's scalar code, or the probe, which is scalar code that records what it does.
void use_scalar_code(std::span<Launch> launches, bool probe);

std::vector<rvxHartMemory> memory_of_each_hart(const Device &device);

/// A whole allocation as it was before the launch.
struct SavedRegion {
  uint64_t address = 0;
  std::string bytes;
  std::shared_ptr<Buffer> buffer; ///< null for the program-scope variables
};

/// The launch's buffers and program-scope variables, and the SVM allocations to which pointers in these or in its
/// arguments lead.
std::vector<SavedRegion> save_memory(const Launch &launch, const Context &context);

/// The bytes of each saved region after a run.
using Contents = std::vector<std::string>;

/// An address space with copies of the saved regions, at their own addresses if the device has paging.
class Mirror {
public:
  struct Ending {
    rvxFaultCause fault = RVX_FAULT_NONE;
    uint64_t duration_ns = 0;
  };

  Mirror(const AddressSpace &original, const Context &context, std::span<const SavedRegion> regions);

  AddressSpace &space() { return *space_; }

  /// Puts the saved content back.
  void reset();
  /// Runs a launch on what the mirror holds. What it prints is dropped. `log` is the address of a probe's ProbeLog.
  Ending run_one(const Launch &launch, uint64_t limit_ns, uint64_t log = 0);
  /// Resets the mirror, and runs the launches in order until one faults.
  Ending run(Launches launches, uint64_t limit_ns);
  Contents read() const;

  /// The application's address for one in a copied region.
  std::optional<uint64_t> original_address(uint64_t address) const;

private:
  Place place_of(size_t region) const { return {nullptr, space_->kmd().get(), addresses_[region]}; }
  uint64_t mirrored(uint64_t address) const;
  void translate(Launch &launch) const;

  const Context &context_;
  std::span<const SavedRegion> regions_;
  std::unique_ptr<AddressSpace> space_;
  std::vector<uint64_t> addresses_; ///< of each region's copy
};

template <typename T>
T or_unverifiable(ClResult<T> result, std::string_view reason = reasons::no_room) {
  if (!result)
    throw Unverifiable{reason};
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

} // namespace rvx::umd
