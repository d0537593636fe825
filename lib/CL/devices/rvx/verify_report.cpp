#include "verify_report.h"

#include "error_file.h"
#include "options.h"

#include <unistd.h>

namespace rvx::umd {
namespace {

/// A kernel that differs mostly does so in every launch.
constexpr uint64_t max_reports_of_a_kernel = 3;

struct Tally {
  std::mutex mutex;
  const pid_t process = getpid();
  uint64_t verified = 0, fused = 0, different = 0, unexplained = 0;
  std::map<std::string_view, uint64_t> unverified;          ///< by reason
  std::map<std::pair<std::string, bool>, uint64_t> reports; ///< by kernel, and by whether it was explained
};

/// Made when the driver is loaded, so that a forked child can tell that the counts are its parent's.
Tally &tally = *new Tally;

__attribute__((destructor)) void print_summary() {
  if (tally.process != getpid() || !read_options() || !options().verify)
    return;
  const std::lock_guard lock(tally.mutex);
  std::string text = "verify: " + std::to_string(tally.verified) + (tally.verified == 1 ? " launch" : " launches") +
                     " verified (" + std::to_string(tally.fused) + " fused), " + std::to_string(tally.different) +
                     " with a difference (" + std::to_string(tally.unexplained) + " unexplained), ";
  uint64_t unverified = 0;
  std::string reasons;
  for (const auto &[reason, count] : tally.unverified) {
    unverified += count;
    reasons.append(reasons.empty() ? " (" : "; ").append(reason).append(": " + std::to_string(count));
  }
  print_error(text + std::to_string(unverified) + " not verified" + reasons + (reasons.empty() ? "" : ")"));
}

} // namespace

Explanation unexplained(const std::string &caveat) {
  return {"unexplained" + (caveat.empty() ? "" : " (" + caveat + ")") +
          ": unless `rvx run --check` finds a fault or the kernel relies on undefined behaviour, pocl-rvx is at fault"};
}

void count_verified(const Launch &launch) {
  const std::lock_guard lock(tally.mutex);
  tally.verified += launch.parts;
  tally.fused += launch.parts > 1 ? launch.parts : 0;
}

void count_unverified(const Launch &launch, std::string_view reason) {
  const std::lock_guard lock(tally.mutex);
  tally.unverified[reason] += launch.parts;
}

void report_difference(const Launch &launch, const std::vector<std::string> &places, const Explanation &explanation) {
  count_verified(launch);
  mark_error();
  const std::lock_guard lock(tally.mutex);
  tally.different += launch.parts;
  tally.unexplained += explanation.is_in_kernel ? 0 : launch.parts;
  const uint64_t number = ++tally.reports[{launch.name(), explanation.is_in_kernel}];
  if (number > max_reports_of_a_kernel)
    return;
  const std::string kernel = "verify: kernel `" + launch.name() + "`";
  for (const std::string &place : places)
    print_error(kernel + " differs from scalar code " + place);
  print_error(kernel + ": " + explanation.text);
  if (number == max_reports_of_a_kernel)
    print_error(kernel + ": further differences like this are only counted");
}

} // namespace rvx::umd
