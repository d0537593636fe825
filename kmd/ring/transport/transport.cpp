// Which transport a description gets. A new transport is chosen here.
#include "transport/transport.h"

#include "card/card.h"
#include "card/stand_in.h"
#include "transport/attach.h"
#include "transport/qemu.h"

namespace rvx::kmd::ring {

std::unique_ptr<Transport> make_transport(const description::Device &device, int ordinal) {
  if (!device.coherent)
    return make_card_transport(device.attach ? make_attach_link(*device.attach) : make_stand_in(device, ordinal),
                               device.clusters * device.cores);
  if (device.attach)
    return make_attach_transport(*device.attach);
  return make_qemu_transport(device, ordinal);
}

} // namespace rvx::kmd::ring
