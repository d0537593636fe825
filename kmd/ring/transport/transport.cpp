// Which transport a description gets. A new transport is chosen here.
#include "transport/transport.h"

#include "transport/attach.h"
#include "transport/qemu.h"

namespace rvx::kmd::ring {

std::unique_ptr<Transport> make_transport(const description::Device &device, int ordinal) {
  if (device.attach)
    return make_attach_transport(*device.attach);
  return make_qemu_transport(device, ordinal);
}

} // namespace rvx::kmd::ring
