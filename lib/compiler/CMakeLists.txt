add_library(rvx_compiler_types INTERFACE)
target_include_directories(rvx_compiler_types INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
target_link_libraries(rvx_compiler_types INTERFACE rvx_support)

# rvx_compiler_stage(NAME SOURCES...): a part of the compiler's own process. Includes start at lib/compiler.
function(rvx_compiler_stage target)
  add_library(${target} STATIC ${ARGN})
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}/lib/compiler")
  target_link_libraries(${target} PUBLIC rvx_compiler_types rvx_protocol rvx_llvm)
  # The time goes in LLVM's own library; optimising the code that drives it only lengthens the build.
  target_compile_options(${target} PRIVATE -O0)
  rvx_own_code(${target})
endfunction()

file(GLOB parts CONFIGURE_DEPENDS "*/CMakeLists.txt")
foreach(part IN LISTS parts)
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
