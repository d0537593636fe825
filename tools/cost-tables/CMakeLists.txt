# Runs only during the build. lib/description compiles what it writes, so it takes that library's headers alone.
add_executable(rvx_cost_tables main.cpp write_isa_tables.cpp)
target_include_directories(rvx_cost_tables PRIVATE "${PROJECT_SOURCE_DIR}/lib/description"
                                                   "${PROJECT_SOURCE_DIR}/lib/description/include")
target_link_libraries(rvx_cost_tables PRIVATE rvx_llvm)
set_target_properties(rvx_cost_tables PROPERTIES OUTPUT_NAME rvx-cost-tables)
block()
  set(RVX_SANITIZE "")
  rvx_own_code(rvx_cost_tables)
endblock()
