add_library(rvx_kmd_ring STATIC
  backend.cpp buffer.cpp context.cpp device.cpp
  card/card.cpp card/mailbox.cpp card/relay.cpp card/stand_in.cpp
  launch/connection.cpp launch/fault.cpp launch/queue.cpp launch/ring.cpp
  memory/aperture.cpp memory/deferred_frees.cpp memory/fixed_memory.cpp memory/host_addresses.cpp
  memory/page_table.cpp memory/physical_memory.cpp memory/workspace.cpp
  module/module.cpp
  transport/attach.cpp transport/doorbell.cpp transport/hart_placement.cpp
  transport/qemu.cpp transport/qemu_ram.cpp transport/shared_timing.cpp transport/transport.cpp transport/uio.cpp)
target_include_directories(rvx_kmd_ring PUBLIC . PRIVATE ../counter)
target_link_libraries(rvx_kmd_ring PUBLIC rvx_kmd_common rvx_protocol PRIVATE rvx_qemu)
rvx_own_code(rvx_kmd_ring)
