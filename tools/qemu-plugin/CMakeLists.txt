add_library(rvx_qemu_counter MODULE cost.cpp plugin.cpp)
target_link_libraries(rvx_qemu_counter PRIVATE rvx_protocol)
set_target_properties(rvx_qemu_counter PROPERTIES OUTPUT_NAME rvx-qemu-counter
                      LIBRARY_OUTPUT_DIRECTORY "${RVX_PRIVATE_LIB_DIR}")
# It runs inside QEMU, which has no sanitizer's run-time library.
block()
  set(RVX_SANITIZE "")
  rvx_own_code(rvx_qemu_counter)
endblock()
install(TARGETS rvx_qemu_counter LIBRARY DESTINATION lib/pocl-rvx)
