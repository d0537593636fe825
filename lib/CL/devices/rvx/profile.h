// What `rvx prof` reads: with RVX_PROFILE set, each process appends lines of JSON to a file of its own in that folder.
// A line is written at once, so a process that crashes loses none.
#pragma once

#include "launch.h"

namespace rvx::umd {

void record_launch(uint64_t queue, const Launch &launch, const rvxLaunchResult &result);

void record_not_fused(const std::string &first, const std::string &second, std::string_view reason);

/// Records the time from its construction to its destruction, if the command moves data.
class TransferRecord {
public:
  TransferRecord(uint64_t queue, const _cl_command_node &node);
  ~TransferRecord();

private:
  uint64_t queue_;
  uint64_t start_ns_ = 0, bytes_ = 0;
  const char *name_ = nullptr;
};

/// Appends one JSON object with a "kind". Does nothing unless profiling is on.
void record_line(std::string json);

} // namespace rvx::umd
