# The plugin runs inside QEMU, which has no sanitizer's run-time library.
set(RVX_SANITIZE "")

add_subdirectory(timing)

add_library(rvx_qemu_counter_code OBJECT cost.cpp plugin.cpp qemu_api.cpp)
target_link_libraries(rvx_qemu_counter_code PUBLIC rvx_timing_model)
rvx_own_code(rvx_qemu_counter_code)

# QEMU 9.2 to 11.0 load a plugin of interface 4, and QEMU 11.1 only one of interface 7.
add_custom_target(rvx_qemu_counter)
foreach(interface 4 7)
  set(module rvx_qemu_counter_${interface})
  add_library(${module} MODULE interface_version.cpp)
  target_compile_definitions(${module} PRIVATE RVX_QEMU_INTERFACE=${interface})
  target_link_libraries(${module} PRIVATE rvx_qemu_counter_code)
  set_target_properties(${module} PROPERTIES OUTPUT_NAME rvx-qemu-counter-${interface}
                        LIBRARY_OUTPUT_DIRECTORY "${RVX_PRIVATE_LIB_DIR}")
  rvx_own_code(${module})
  add_dependencies(rvx_qemu_counter ${module})
  install(TARGETS ${module} LIBRARY DESTINATION lib/pocl-rvx)
endforeach()
