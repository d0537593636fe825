file(GLOB sources CONFIGURE_DEPENDS *.cpp profile/*.cpp)
add_executable(rvx ${sources})
rvx_own_code(rvx)
# Nothing here is hot, and CLI11 takes three times as long to compile with optimisation.
target_compile_options(rvx PRIVATE -O0)
target_link_libraries(rvx PRIVATE rvx_support rvx_description rvx_qemu rvx_kmd rvx_compiler rvx_export CLI11::CLI11
                                  nlohmann_json::nlohmann_json)
set_target_properties(rvx PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${RVX_BIN_DIR}")
install(TARGETS rvx RUNTIME DESTINATION bin COMPONENT runtime)
