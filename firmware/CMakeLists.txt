# One image serves every device: it needs only RV64IMA, and asks the hart what else there is.
set(RVX_FIRMWARE_PLATFORM "${CMAKE_CURRENT_SOURCE_DIR}/platform_virt.c" CACHE FILEPATH
    "The C file that implements firmware/platform.h")
find_program(RVX_RISCV_OBJCOPY riscv64-unknown-elf-objcopy)
rvx_require(RVX_RISCV_OBJCOPY binutils-riscv64-unknown-elf)

set(sources start.S switch.S dispatch.S main.c launch.c team.c interrupts.c timer.c memory.c trap.c
            "${RVX_FIRMWARE_PLATFORM}")
set(image "${RVX_SHARE_DIR}/firmware/rvx-firmware")
file(MAKE_DIRECTORY "${RVX_SHARE_DIR}/firmware")
# Without relaxation and jump tables the code holds no absolute address, so it runs wherever it is loaded.
add_custom_command(
  OUTPUT "${image}.elf" "${image}.bin"
  COMMAND "${RVX_RISCV_GCC}" -march=rv64ima_zicsr_zifencei -mabi=lp64 -mcmodel=medany -mno-relax -fno-jump-tables -O2 -g
          -std=gnu17 -ffreestanding -nostdlib -Wall -Wextra -Werror "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/="
          -I . -I ../protocol -T firmware.ld -Wl,--no-relax ${sources} -o "${image}.elf"
  COMMAND "${RVX_RISCV_OBJCOPY}" -O binary "${image}.elf" "${image}.bin"
  DEPENDS ${sources} firmware.ld firmware.h offsets.h platform.h riscv.h ../protocol/rvx_protocol.h
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  COMMENT "Building the firmware"
  VERBATIM)
add_custom_target(rvx_firmware ALL DEPENDS "${image}.elf" "${image}.bin")
install(FILES "${image}.elf" "${image}.bin" DESTINATION share/pocl-rvx/firmware)
