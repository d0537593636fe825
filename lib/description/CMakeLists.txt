rvx_library(rvx_description isa.cpp load.cpp parse.cpp size.cpp spelling.cpp table.cpp)
target_link_libraries(rvx_description PUBLIC rvx_support PRIVATE rvx_protocol tomlplusplus::tomlplusplus)

file(GLOB presets CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/toolchain/devices/*.toml")
foreach(preset IN LISTS presets)
  cmake_path(GET preset FILENAME name)
  configure_file("${preset}" "${RVX_SHARE_DIR}/devices/${name}" COPYONLY)
endforeach()
install(FILES ${presets} DESTINATION share/pocl-rvx/devices)
