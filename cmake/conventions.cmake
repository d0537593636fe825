# Flags for our own code, and the layout of the build tree, which is also that of an installation.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_link_options(-fuse-ld=lld-22)

set(RVX_BIN_DIR "${PROJECT_BINARY_DIR}/bin")
set(RVX_LIB_DIR "${PROJECT_BINARY_DIR}/lib")
set(RVX_PRIVATE_LIB_DIR "${RVX_LIB_DIR}/pocl-rvx")
set(RVX_LIBEXEC_DIR "${PROJECT_BINARY_DIR}/libexec/pocl-rvx")
set(RVX_SHARE_DIR "${PROJECT_BINARY_DIR}/share/pocl-rvx")
set(RVX_CXX_SHARE_DIR "${RVX_SHARE_DIR}/c++")
file(MAKE_DIRECTORY "${RVX_BIN_DIR}" "${RVX_PRIVATE_LIB_DIR}" "${RVX_LIBEXEC_DIR}" "${RVX_CXX_SHARE_DIR}")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN" "$ORIGIN/.." "$ORIGIN/../lib" "$ORIGIN/../../lib")

# Gives one of our own targets the project's warnings, sanitizers and branch counters.
function(rvx_own_code target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Werror -Wno-missing-field-initializers)
  if(RVX_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${RVX_SANITIZE} -fno-sanitize-recover=all -gline-tables-only)
    target_link_options(${target} PUBLIC -fsanitize=${RVX_SANITIZE})
  endif()
  if(target IN_LIST RVX_COVERAGE)
    # The counters live in a mapped file (%c), because the compiler's process ends without running exit handlers.
    set(counting "-fprofile-instr-generate=${PROJECT_BINARY_DIR}/branch-counts/%m%c.profraw")
    target_compile_options(${target} PRIVATE "${counting}" -fcoverage-mapping -fprofile-update=atomic
                                             "SHELL:-mllvm -runtime-counter-relocation")
    target_link_options(${target} PUBLIC "${counting}")
  endif()
endfunction()

# rvx_library(NAME SOURCES...): a static library whose public headers are in ./include.
function(rvx_library target)
  add_library(${target} STATIC ${ARGN})
  target_include_directories(${target} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}/include")
  rvx_own_code(${target})
endfunction()

# rvx_cxx_files(FOLDER...): copies folders of the current source folder to where rvx-c++ looks. It puts `include` on
# every include path, and `overlay` ahead of the user's own folders.
function(rvx_cxx_files)
  list(TRANSFORM ARGN APPEND "/*" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${patterns})
  foreach(file IN LISTS files)
    add_custom_command(OUTPUT "${RVX_CXX_SHARE_DIR}/${file}" DEPENDS "${file}" VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/${file}" "${RVX_CXX_SHARE_DIR}/${file}")
  endforeach()
  list(TRANSFORM files PREPEND "${RVX_CXX_SHARE_DIR}/")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME part)
  add_custom_target(rvx_${part}_files ALL DEPENDS ${files})
endfunction()
