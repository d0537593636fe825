# All but the C API, for the tests of single parts.
add_library(rvx_kmd_parts STATIC
  context.cpp described_device.cpp device.cpp driver.cpp host.cpp
  backend/attach.cpp backend/doorbell.cpp backend/hart_placement.cpp backend/hidden_process.cpp backend/qemu.cpp
  backend/qemu_command.cpp
  launch/fault.cpp launch/link.cpp launch/queue.cpp launch/ring.cpp
  memory/extent_allocator.cpp memory/host_addresses.cpp memory/page_table.cpp memory/physical_memory.cpp
  memory/quarantine.cpp memory/window.cpp memory/workspace.cpp
  module/elf_image.cpp module/module.cpp)
target_include_directories(rvx_kmd_parts PUBLIC . include)
target_link_libraries(rvx_kmd_parts PUBLIC rvx_description rvx_protocol Threads::Threads PRIVATE PkgConfig::hwloc)
rvx_own_code(rvx_kmd_parts)

add_library(rvx_kmd SHARED api.cpp)
target_include_directories(rvx_kmd PUBLIC include)
target_link_libraries(rvx_kmd PRIVATE rvx_kmd_parts)
math(EXPR version "${PROJECT_VERSION_MAJOR} * 10000 + ${PROJECT_VERSION_MINOR} * 100 + ${PROJECT_VERSION_PATCH}")
target_compile_definitions(rvx_kmd PRIVATE RVX_VERSION_NUMBER=${version})
# Its threads run until the process ends, so dlclose must not unmap it; and the keeper process cannot bind lazily.
target_link_options(rvx_kmd PRIVATE -Wl,-z,nodelete -Wl,-z,now -Wl,--exclude-libs,ALL)
set_target_properties(rvx_kmd PROPERTIES OUTPUT_NAME rvx-kmd SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${RVX_LIB_DIR}")
rvx_own_code(rvx_kmd)
add_dependencies(rvx_kmd rvx_firmware)

install(TARGETS rvx_kmd LIBRARY DESTINATION lib)
install(FILES include/rvx/kmd.h ../protocol/rvx_protocol.h DESTINATION include/rvx)
