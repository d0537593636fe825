#pragma once

#include "rvx_agent.h"

#include <string>

namespace rvx::agent {

/// Counts the cycles of the thread that made it, which must not move to another core if it reads the CSR.
class CycleCounter {
public:
  explicit CycleCounter(wire::CycleSource source);
  CycleCounter(const CycleCounter &) = delete;
  ~CycleCounter();

  /// Why read() gives nothing but 0, although a source was asked for; or empty.
  const std::string &problem() const { return problem_; }
  uint64_t read() const;

private:
  int perf_event_ = -1;
  bool reads_csr_ = false;
  std::string problem_;
};

/// Whether Linux lets a program read the `cycle` CSR. The first call must come while there is only one thread.
bool may_read_cycle_csr();

} // namespace rvx::agent
