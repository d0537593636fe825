#pragma once

#include "memory/aperture.h"
#include "memory/remote_memory.h"
#include "rvx/description/description.h"
#include "rvx/kmd.h"
#include "transport/doorbell.h"
#include "transport/hart_placement.h"

namespace rvx::kmd::ring {

/// A way to reach a device that runs our firmware: memory that both sides see, and a doorbell. The rest of the ring
/// backend is the same for all transports.
class Transport {
public:
  virtual ~Transport() = default;

  virtual const char *name() const = 0;
  virtual const Aperture &aperture() const = 0;

  /// Null unless the aperture is only a shadow of the device's memory.
  virtual RemoteMemory *remote_memory() { return nullptr; }

  /// Gets the firmware running, or finds it so. Its memory beyond the firmware's own stays as it is.
  virtual std::shared_ptr<Doorbell> connect() = 0;

  /// Afterwards the device touches no memory, as far as the transport can see to that.
  virtual void disconnect() = 0;

  /// Empty if launches are counted. Known after the first connect().
  virtual std::string why_no_counters() const = 0;

  /// Where a cost counter leaves the timing of the launch in each slot of the ring, or null. Known as the above is.
  virtual rvxLaunchTiming *timings() const { return nullptr; }

  /// The emulator, if the transport runs one.
  virtual int process_id() const { return 0; }

  /// Null unless the harts are threads on the host, and connected.
  virtual HartPlacement *placement() { return nullptr; }

  /// Whether the harts should flush their TLBs now and then, which lets an emulator grow them.
  virtual bool wants_tlb_ticks() const { return false; }

  /// Devices with the same number, other than 0, see each other's memory at the same physical addresses.
  virtual unsigned share_group() const { return 0; }
};

/// The transport that the description asks for. `device` must outlive it.
std::unique_ptr<Transport> make_transport(const description::Device &device, int ordinal);

} // namespace rvx::kmd::ring
