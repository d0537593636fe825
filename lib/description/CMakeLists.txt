rvx_library(rvx_description core_keys.cpp emulator_source.cpp isa.cpp isa_words.cpp load.cpp parse.cpp parse_isa.cpp
            parse_timing.cpp quantity.cpp setting.cpp size.cpp spelling.cpp table.cpp)
target_sources(rvx_description PRIVATE agent_greeting.cpp parse_agent.cpp)
target_sources(rvx_description PRIVATE parse_instructions.cpp parse_memory.cpp)

set(llvm_tables "${CMAKE_CURRENT_BINARY_DIR}/llvm_tables.cpp")
add_custom_command(OUTPUT "${llvm_tables}" COMMAND rvx_cost_tables "${llvm_tables}" DEPENDS rvx_cost_tables VERBATIM)
target_sources(rvx_description PRIVATE timing/cost_table.cpp timing/defaults.cpp timing/generic.cpp timing/silicon.cpp
                                       "${llvm_tables}")
target_include_directories(rvx_description PRIVATE .)
target_link_libraries(rvx_description PUBLIC rvx_support PRIVATE rvx_protocol tomlplusplus::tomlplusplus)

file(GLOB presets CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/toolchain/devices/*.toml")
foreach(preset IN LISTS presets)
  cmake_path(GET preset FILENAME name)
  configure_file("${preset}" "${RVX_SHARE_DIR}/devices/${name}" COPYONLY)
endforeach()
install(FILES ${presets} DESTINATION share/pocl-rvx/devices COMPONENT runtime)
