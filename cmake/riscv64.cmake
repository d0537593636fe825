# A toolchain file: builds the runtime for a RISC-V board that runs Debian 13. RVX_SYSROOT is a folder with that
# system's packages, which scripts/cross-build fills. Every program that runs during the build is the host's.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR riscv64)

if(NOT IS_DIRECTORY "${RVX_SYSROOT}")
  message(FATAL_ERROR "RVX_SYSROOT must name a folder with Debian 13's riscv64 packages. scripts/cross-build makes one.")
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES RVX_SYSROOT)
set(CMAKE_SYSROOT "${RVX_SYSROOT}")

set(CMAKE_C_COMPILER clang-22)
set(CMAKE_CXX_COMPILER clang++-22)
foreach(language C CXX)
  set(CMAKE_${language}_COMPILER_TARGET riscv64-linux-gnu)
  # Without this, Clang prefers a cross compiler's C++ library on the host, which may be older than the board's.
  set(CMAKE_${language}_COMPILER_EXTERNAL_TOOLCHAIN "${RVX_SYSROOT}/usr")
endforeach()
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -fuse-ld=lld-22)
endforeach()

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${RVX_SYSROOT}")
set(ENV{PKG_CONFIG_LIBDIR} "${RVX_SYSROOT}/usr/lib/riscv64-linux-gnu/pkgconfig:${RVX_SYSROOT}/usr/share/pkgconfig")
