// `rvx run --verify`: compares each launch, or fused group of launches, with plain scalar code.
//
// The launch itself runs as always, and the application sees its results. Beforehand its memory is saved. Afterwards
// the same code and the scalar code each run on the device on a copy of what was saved, and the two copies are
// compared. So nothing that the host or another device does meanwhile can look like a difference or be undone.
#include "observe/observers.h"

#include "base/clock.h"
#include "base/settings.h"
#include "observe/verify_causes.h"
#include "observe/verify_differences.h"
#include "observe/verify_report.h"
#include "rvx/fusion/recipe.h"

#include <algorithm>
#include <cstring>
#include <elf.h>
#include <set>

namespace rvx::umd {
namespace {

// A kernel that waits for the host never ends on a copy, so each run has a limit, set by the time of the run before it.
constexpr uint64_t repeat_slowdown = 3, repeat_slack_ns = 3 * second_ns;
constexpr uint64_t scalar_slowdown = 200, scalar_slack_ns = 20 * second_ns;

/// Whether it is a CSR instruction on anything but the floating-point and vector state.
bool reads_machine_state(uint32_t instruction) {
  constexpr uint32_t system_opcode = 0x73, last_arithmetic_csr = 0x00f, vl_csr = 0xc20, vlenb_csr = 0xc22;
  const uint32_t opcode = instruction & 0x7f, function = instruction >> 12 & 7, csr = instruction >> 20;
  return opcode == system_opcode && function != 0 && csr > last_arithmetic_csr && (csr < vl_csr || csr > vlenb_csr);
}

/// Looks at the machine code, so as to see inline assembly and a vendor's built-ins too.
bool reads_csr(const std::string &elf) {
  Elf64_Ehdr header;
  std::memcpy(&header, elf.data(), sizeof header);
  for (size_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment;
    std::memcpy(&segment, &elf[header.e_phoff + index * sizeof segment], sizeof segment);
    uint32_t instruction = 0;
    for (uint64_t at = 0; (segment.p_flags & PF_X) && at + sizeof instruction <= segment.p_filesz;) {
      std::memcpy(&instruction, &elf[segment.p_offset + at], sizeof instruction);
      if (reads_machine_state(instruction))
        return true;
      const bool is_compressed = (instruction & 3) != 3;
      at += is_compressed ? 2 : 4;
    }
  }
  return false;
}

/// Code that has run into its limit on a copy. It is not tried again, or each launch would cost that long.
class EndlessCode {
public:
  static bool contains(const LoadedKernel &code) {
    const Lock lock(mutex);
    return serials.contains(code.serial());
  }

  static void add(const LoadedKernel &code) {
    const Lock lock(mutex);
    serials.insert(code.serial());
  }

private:
  static inline Mutex &mutex = *new Mutex;
  static inline std::set<uint64_t> &serials = *new std::set<uint64_t>;
};

/// The buffers whose stores the merged kernel may leave out, because nothing reads them afterwards.
std::vector<uint64_t> dead_buffers(const Launch &launch) {
  std::vector<uint64_t> addresses;
  if (launch.recipe)
    for (const fusion::Recipe::Parameter &parameter : launch.recipe->parameters)
      for (const MemoryArgument &argument : launch.merged_from[parameter.part]->memory)
        if (parameter.is_scratch && argument.index == parameter.argument)
          addresses.push_back(argument.address - argument.offset);
  return addresses;
}

class Verification {
public:
  Verification(const Launch &launch, const Context &context)
      : context_(context), optimized_(launch), dead_buffers_(dead_buffers(launch)) {
    for (const Launch *part : launch.merged_from)
      parts_.push_back(*part);
    if (parts_.empty())
      parts_.push_back(launch);
    if (reads_csr(launch.code->code().elf))
      throw Unverifiable{reasons::reads_csr};
    if (EndlessCode::contains(*launch.code))
      throw Unverifiable{reasons::does_not_end};
    regions_ = save_memory(launch, context);
  }

  void finish(const rvxLaunchResult &result) {
    // All code is loaded before the mirror is made, which sees only the modules that exist by then.
    use_scalar_code(parts_, false);
    if (result.fault.cause != RVX_FAULT_NONE)
      return compare_faults(result);

    auto [optimized, scalar, scalar_ns] = run_both(result);
    for (size_t index = 0; index < regions_.size(); ++index)
      if (std::ranges::count(dead_buffers_, regions_[index].address) != 0)
        scalar[index] = optimized[index];
    if (optimized != scalar)
      ignore_own_pointers(optimized_, optimized, parts_, scalar);
    if (optimized == scalar)
      return count_verified(optimized_);

    const Examination examination =
        examine(space(), context_, regions_, parts_, scalar_slowdown * scalar_ns + scalar_slack_ns);
    examination.ignore_padding(optimized, scalar);
    const Differences differences = find_differences(regions_, parts_, optimized, scalar);
    if (differences.places.empty())
      return count_verified(optimized_);
    report_difference(optimized_, differences.places,
                      differences.only_nan_payloads ? Explanation{"the payload or sign of a NaN may explain it: both "
                                                                  "values are NaN, and OpenCL leaves their bits open",
                                                                  true}
                                                    : examination.explain(optimized, scalar));
  }

private:
  struct Outcomes {
    Contents optimized, scalar;
    uint64_t scalar_ns = 0;
  };

  const AddressSpace &space() const { return optimized_.code->space(); }

  /// The mirror ends with this function, so that there is room for the one in which the probe runs.
  Outcomes run_both(const rvxLaunchResult &result) const {
    Mirror mirror(space(), context_, regions_);
    const uint64_t repeat_ns =
        run(mirror, {&optimized_, 1}, repeat_slowdown * (result.end_ns - result.start_ns) + repeat_slack_ns,
            reasons::fails_on_copy);
    Contents optimized = mirror.read();
    const uint64_t scalar_ns =
        run(mirror, parts_, scalar_slowdown * repeat_ns + scalar_slack_ns, reasons::scalar_fails);
    return {std::move(optimized), mirror.read(), scalar_ns};
  }

  /// Returns how long the launches took.
  uint64_t run(Mirror &mirror, Launches launches, uint64_t limit_ns, std::string_view if_it_faults) const {
    const Mirror::Ending ending = mirror.run(launches, limit_ns);
    if (ending.fault == RVX_FAULT_TIMEOUT)
      EndlessCode::add(*optimized_.code);
    if (ending.fault != RVX_FAULT_NONE)
      throw Unverifiable{ending.fault == RVX_FAULT_TIMEOUT ? reasons::does_not_end : if_it_faults};
    return ending.duration_ns;
  }

  /// A fault is a difference if it happens again on the copy, and the scalar code has none.
  void compare_faults(const rvxLaunchResult &result) const {
    Mirror mirror(space(), context_, regions_);
    const uint64_t limit_ns = result.fault.cause == RVX_FAULT_TIMEOUT
                                  ? settings().timeout_ns
                                  : repeat_slowdown * (result.end_ns - result.start_ns) + repeat_slack_ns;
    if (mirror.run(parts_, limit_ns).fault != RVX_FAULT_NONE ||
        mirror.run({&optimized_, 1}, limit_ns).fault != result.fault.cause)
      throw Unverifiable{reasons::faults};
    report_difference(optimized_, {"in its outcome: it fails, and scalar code does not"}, unexplained());
  }

  const Context &context_;
  const Launch optimized_;
  const std::vector<uint64_t> dead_buffers_;
  std::vector<Launch> parts_;
  std::vector<SavedRegion> regions_;
};

template <typename Step>
void count_if_unverifiable(const Launch &launch, Step step) {
  try {
    step();
  } catch (const Unverifiable &obstacle) {
    count_unverified(launch, obstacle.reason);
  } catch (const std::bad_alloc &) {
    count_unverified(launch, reasons::no_room);
  }
}

class Verifier final : public Observer {
public:
  bool needs_lease(const Launch &) const override { return true; }

  void launch_starting(StagedLaunch &launch, const Context &context) override {
    count_if_unverifiable(launch, [&] {
      auto verification = std::make_unique<Verification>(launch, context);
      const Lock lock(mutex_);
      begun_[&launch] = std::move(verification);
    });
  }

  void launch_ended(uint64_t, const StagedLaunch &launch, const LaunchEnd *end) override {
    const rvxLaunchResult *result = end ? &end->result : nullptr;
    if (const std::unique_ptr<Verification> verification = take(launch); verification && result)
      count_if_unverifiable(launch, [&] { verification->finish(*result); });
  }

private:
  std::unique_ptr<Verification> take(const Launch &launch) {
    const Lock lock(mutex_);
    auto entry = begun_.extract(&launch);
    return entry ? std::move(entry.mapped()) : nullptr;
  }

  Mutex mutex_;
  std::map<const Launch *, std::unique_ptr<Verification>> begun_ GUARDED_BY(mutex_); ///< at most one for each device
};

} // namespace

std::unique_ptr<Observer> make_verifier() { return settings().verify ? std::make_unique<Verifier>() : nullptr; }

} // namespace rvx::umd
