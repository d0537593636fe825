add_library(rvx_timing_model STATIC caches.cpp decode.cpp decode_own.cpp decode_scalar.cpp device_timer.cpp hart_caches.cpp
                                    hart_timer.cpp memory_timer.cpp pipeline.cpp shared_caches.cpp timeline.cpp)
# Of the KMD and the descriptions it takes only the plain data in their headers, since they may be built with a sanitizer.
target_include_directories(rvx_timing_model PUBLIC .. "${PROJECT_SOURCE_DIR}/kmd/counter"
                           "${PROJECT_SOURCE_DIR}/kmd/include" "${PROJECT_SOURCE_DIR}/lib/description/include")
target_link_libraries(rvx_timing_model PUBLIC rvx_protocol)
rvx_own_code(rvx_timing_model)
