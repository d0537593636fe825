# Three layers. `api` and the backends use `common`, and have none of each other's private headers on their include
# paths: they meet only in the table of rvx/backend.h.

add_library(rvx_kmd_common STATIC common/described_device.cpp common/device_list.cpp common/elf_image.cpp
                                  common/error.cpp common/extent_allocator.cpp common/firmware_panic.cpp
                                  common/hidden_process.cpp common/host.cpp common/mapping.cpp
                                  common/shared_addresses.cpp common/trap.cpp)
target_include_directories(rvx_kmd_common PUBLIC common include)
target_link_libraries(rvx_kmd_common PUBLIC rvx_description rvx_support Threads::Threads PRIVATE rvx_protocol PkgConfig::hwloc)
rvx_own_code(rvx_kmd_common)

add_subdirectory(agent)
add_subdirectory(ring)
add_subdirectory(linux)

add_library(rvx_kmd SHARED api/api.cpp api/backend.cpp api/buffer.cpp api/context.cpp api/device.cpp
                           api/launch_failure.cpp api/open_devices.cpp)
target_include_directories(rvx_kmd PUBLIC include)
target_link_libraries(rvx_kmd PRIVATE rvx_kmd_common $<LINK_ONLY:rvx_kmd_ring> rvx_kmd_accel rvx_kmd_agent ${CMAKE_DL_LIBS})
math(EXPR version "${PROJECT_VERSION_MAJOR} * 10000 + ${PROJECT_VERSION_MINOR} * 100 + ${PROJECT_VERSION_PATCH}")
set_property(SOURCE api/api.cpp PROPERTY COMPILE_DEFINITIONS RVX_VERSION_NUMBER=${version})
# Its threads run until the process ends, so dlclose must not unmap it; and the supervisor process cannot bind lazily.
target_link_options(rvx_kmd PRIVATE -Wl,-z,nodelete -Wl,-z,now)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(rvx_kmd PRIVATE "-Wl,--version-script=${exports}")
set_property(TARGET rvx_kmd PROPERTY LINK_DEPENDS "${exports}")
set_target_properties(rvx_kmd PROPERTIES OUTPUT_NAME rvx-kmd SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${RVX_LIB_DIR}")
rvx_own_code(rvx_kmd)
add_dependencies(rvx_kmd rvx_agent rvx_firmware rvx_qemu_counter)

install(TARGETS rvx_kmd LIBRARY DESTINATION lib COMPONENT runtime)
install(FILES include/rvx/backend.h include/rvx/kmd.h ../protocol/rvx_protocol.h DESTINATION include/rvx)
