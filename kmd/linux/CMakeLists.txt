# The module is built by the kernel's own build system: see package/make-deb, and scripts/test-linux-driver.
find_path(RVX_DRM_INCLUDE_DIR libdrm/drm.h)
rvx_require(RVX_DRM_INCLUDE_DIR libdrm-dev)

add_library(rvx_kmd_accel STATIC backend/backend.cpp backend/buffer.cpp backend/card_file.cpp backend/context.cpp
                                 backend/queue.cpp backend/slab.cpp)
target_include_directories(rvx_kmd_accel PUBLIC backend/include PRIVATE module)
target_link_libraries(rvx_kmd_accel PRIVATE rvx_kmd_common rvx_protocol)
rvx_own_code(rvx_kmd_accel)

install(FILES module/uapi/rvx_accel.h DESTINATION include/rvx)
