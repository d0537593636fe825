# rvx-agent is a riscv64 program whatever the host is, and static, so that one file is all that a board needs.
set(target --target=riscv64-linux-gnu -march=rv64gc)
set(flags -std=c++20 -O2 -fno-exceptions -mcmodel=medany -ffunction-sections -Wall -Wextra -Werror
          -Wno-missing-field-initializers -I "${PROJECT_SOURCE_DIR}/protocol" -I "${PROJECT_SOURCE_DIR}/kmd/include")
set(objects "")
foreach(source cycles.cpp launcher.cpp machine.cpp main.cpp memory.cpp stream.cpp switch.S traps.cpp)
  set(object "${CMAKE_CURRENT_BINARY_DIR}/${source}.o")
  list(APPEND objects "${object}")
  add_custom_command(
    OUTPUT "${object}"
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} "${RVX_CLANGXX}" ${target} ${flags} -MD -MF "${object}.d"
            -c "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -o "${object}"
    DEPENDS ${source}
    DEPFILE "${object}.d"
    VERBATIM)
endforeach()

# At the usual address, a kernel that indexes a null pointer would write to the agent instead of faulting.
set(program "${RVX_BIN_DIR}/rvx-agent")
add_custom_command(
  OUTPUT "${program}"
  COMMAND "${RVX_CLANGXX}" ${target} -static -fuse-ld=lld-22 -Wl,--gc-sections,--strip-all,--image-base=0x2b000000
          ${objects} -o "${program}"
  DEPENDS ${objects}
  COMMENT "Linking rvx-agent"
  VERBATIM)
add_custom_target(rvx_agent ALL DEPENDS "${program}")
install(PROGRAMS "${program}" DESTINATION bin COMPONENT runtime)
