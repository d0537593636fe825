// What a command does. A new kind of command is a new subclass of one of these.
#pragma once

#include "launch/staging.h"
#include "memory/transfer.h"

namespace rvx::umd {

/// How a command ended.
struct Outcome {
  cl_int status = CL_COMPLETE;
  uint64_t start_ns = 0, end_ns = 0; ///< when the device ran it; 0 if it did not
  uint64_t modelled_ns = 0;          ///< how long the timing model says it takes, if events get their times from that
};

/// Work that a thread of the host carries out.
class HostWork {
public:
  virtual ~HostWork() = default;

  /// `device_index` is that of the queue's device in its context.
  virtual ClResult<> run(size_t device_index) = 0;
  /// Whether it takes less time than waking a thread for it would. Asked under the scheduler's lock.
  virtual bool is_brief() const = 0;
  virtual bool calls_application() const { return false; }
  /// Null unless it is a read, write, copy or fill, which fusion may move and a profile shows.
  virtual const Transfer *transfer() const { return nullptr; }
};

class TransferWork : public HostWork {
public:
  explicit TransferWork(const Transfer &transfer) : transfer_(transfer) {}

  ClResult<> run(size_t device_index) override { return transfer_.run(device_index); }
  bool is_brief() const override { return transfer_.region.bytes() <= brief_bytes; }
  const Transfer *transfer() const override { return &transfer_; }

private:
  static constexpr size_t brief_bytes = 64 << 10;

  const Transfer transfer_;
};

/// A kernel launch. The virtual functions are for a launch that stands in for others.
class DeviceWork {
public:
  DeviceWork() = default;
  explicit DeviceWork(const Launch &launch) : launch_(launch) {}
  virtual ~DeviceWork() = default;

  StagedLaunch &launch() { return launch_; }
  const Launch &launch() const { return launch_; }

  /// Just before the launch goes to the submitter.
  virtual ClResult<> stage(Context &context, size_t device_index) { return launch_.stage(context, device_index); }
  /// The launch in whose terms the fault is reported; nothing if it is not reported.
  virtual std::optional<Launch> attribute_fault(const rvxFault &) { return launch_; }
  /// Just before the event completes. `has_run`: the kernel got as far as the harts, and may have changed memory.
  virtual void conclude(const Outcome &, bool /*has_run*/) {}

private:
  StagedLaunch launch_;
};

} // namespace rvx::umd
