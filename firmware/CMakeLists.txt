# One image serves every device: it needs only RV64IMA, and asks the hart what else there is.
set(RVX_FIRMWARE_PLATFORM "${CMAKE_CURRENT_SOURCE_DIR}/platform_virt.c" CACHE FILEPATH
    "The C file that implements firmware/platform.h")
find_program(RVX_RISCV_OBJCOPY riscv64-unknown-elf-objcopy)
rvx_require(RVX_RISCV_OBJCOPY binutils-riscv64-unknown-elf)

# In order of use: a file uses only those before it, and tests/kmd/firmware_test.py refuses a cycle.
set(sources "${RVX_FIRMWARE_PLATFORM}" dispatch.S state.c counters.c ipi.c memory.c user_csrs.S csrs.c mailbox.c panic.c stop.c timer.c
            helpers.c interrupts.c registers.S suspend.c trap.c switch.S launch.c hart_setup.c main.c start.S)
# Without relaxation and jump tables the code holds no absolute address, so it runs wherever it is loaded.
set(flags -march=rv64ima_zicsr_zifencei -mabi=lp64 -mcmodel=medany -mno-relax -fno-jump-tables -O2 -g -std=gnu17
          -ffreestanding -nostdlib -Wall -Wextra -Werror "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")
file(GLOB headers CONFIGURE_DEPENDS *.h ../protocol/*.h)
set(objects "")
foreach(source IN LISTS sources ITEMS cache_stand_in.c)
  cmake_path(GET source STEM name)
  if(source STREQUAL RVX_FIRMWARE_PLATFORM)
    set(name platform) # a port's file may have the name of one of ours
  endif()
  set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}.o")
  list(APPEND objects "${object}")
  add_custom_command(
    OUTPUT "${object}"
    COMMAND "${RVX_RISCV_GCC}" ${flags} -I . -I ../protocol -c "${source}" -o "${object}"
    DEPENDS "${source}" ${headers}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    VERBATIM)
endforeach()

list(POP_BACK objects stand_in)

file(MAKE_DIRECTORY "${RVX_SHARE_DIR}/firmware")
add_custom_target(rvx_firmware ALL)
function(rvx_firmware_image name)
  set(image "${RVX_SHARE_DIR}/firmware/${name}")
  add_custom_command(
    OUTPUT "${image}.elf" "${image}.bin"
    COMMAND "${RVX_RISCV_GCC}" ${flags} -T firmware.ld -Wl,--no-relax ${ARGN} -o "${image}.elf"
    COMMAND "${RVX_RISCV_OBJCOPY}" -O binary "${image}.elf" "${image}.bin"
    DEPENDS ${ARGN} firmware.ld
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Building ${name}"
    VERBATIM)
  target_sources(rvx_firmware PRIVATE "${image}.elf" "${image}.bin")
  install(FILES "${image}.elf" "${image}.bin" DESTINATION share/pocl-rvx/firmware COMPONENT runtime)
endfunction()
rvx_firmware_image(rvx-firmware ${objects})
# What QEMU runs for a description with coherent = false. A port's own platform may have a real cache to flush.
if(RVX_FIRMWARE_PLATFORM STREQUAL "${CMAKE_CURRENT_SOURCE_DIR}/platform_virt.c")
  rvx_firmware_image(rvx-firmware-stand-in ${objects} "${stand_in}")
endif()
