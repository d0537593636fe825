# A cross build takes this program from a second build of the project, for the host, of which it builds nothing else.
if(CMAKE_CROSSCOMPILING)
  set(host_build "${PROJECT_BINARY_DIR}/host")
  set(program "${host_build}/tools/cost-tables/rvx-cost-tables")
  ExternalProject_Add(rvx_host_tools
    SOURCE_DIR "${PROJECT_SOURCE_DIR}"
    BINARY_DIR "${host_build}"
    CMAKE_ARGS --log-level=WARNING -DRVX_BUILD_TESTS=OFF "-DRVX_POCL_TARBALL=${POCL_TARBALL}"
    BUILD_COMMAND "${CMAKE_COMMAND}" --build . --target rvx_cost_tables
    BUILD_ALWAYS ON
    BUILD_BYPRODUCTS "${program}"
    INSTALL_COMMAND "")
  add_executable(rvx_cost_tables IMPORTED GLOBAL)
  set_target_properties(rvx_cost_tables PROPERTIES IMPORTED_LOCATION "${program}")
  return()
endif()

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
