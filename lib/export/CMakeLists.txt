# What the driver and `rvx export` share, and the files that go into each exported program.
rvx_library(rvx_export capture.cpp)
target_link_libraries(rvx_export PUBLIC rvx_support rvx_protocol)

set(folder "${RVX_SHARE_DIR}/export")
foreach(file board.h link.ld runtime.c runtime.h start.S)
  configure_file(runtime/${file} "${folder}/runtime/${file}" COPYONLY)
endforeach()
configure_file(../../protocol/rvx_protocol.h "${folder}/runtime/rvx_protocol.h" COPYONLY)

add_custom_command(
  OUTPUT "${folder}/serial_launch.so"
  COMMAND "${RVX_CLANG}" --target=riscv64-unknown-linux-gnu -march=rv64ima -mabi=lp64 -mno-relax -O2 -Wall -Wextra
          -Werror -ffreestanding -nostdlib -fPIC -shared -fuse-ld=lld-22 -Wl,-z,defs -I include -I ../../protocol
          serial_launch.c -o "${folder}/serial_launch.so"
  DEPENDS serial_launch.c include/rvx/export/serial_launch.h ../../protocol/rvx_protocol.h
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  VERBATIM)
add_custom_target(rvx_serial_launch DEPENDS "${folder}/serial_launch.so")
add_dependencies(rvx_export rvx_serial_launch)
install(DIRECTORY "${folder}" DESTINATION share/pocl-rvx)
