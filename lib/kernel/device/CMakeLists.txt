# The built-ins, as small spir64 modules: a kernel's build loads only those that it calls.

set(flags --target=spir64 -O1 -emit-llvm -nostdlibinc -fomit-frame-pointer -fno-strict-aliasing -fno-ident
          -ffp-contract=off -fno-math-errno -fwrapv -fwrapv-pointer -Xclang -no-enable-noundef-analysis)
set(cxx_flags -std=c++20 -fno-exceptions -fno-operator-names -Xclang -fnative-half-type
              -Xclang -fnative-half-arguments-and-returns -Wall -Wextra -Werror -Wno-atomic-alignment
              -Wno-bitwise-instead-of-logical -Wno-bitwise-conditional-parentheses -Wno-missing-field-initializers
              "-I${CMAKE_CURRENT_SOURCE_DIR}/../include")
# What is inlined here once need not be inlined in every kernel's build.
set(inline_everything -mllvm -inline-threshold=5000 -mllvm -inline-cold-callsite-threshold=5000)
# Makes selects of short branches, but for those marked as rare.
list(APPEND cxx_flags -mllvm -two-entry-phi-node-folding-threshold=40)
# For modules where many overloads share a large body.
set(inline_little -mllvm -inline-threshold=0)

function(rvx_bitcode output source)
  set(language_flags "")
  if(source MATCHES "[.]cpp$")
    set(language_flags ${cxx_flags})
  endif()
  cmake_path(GET output STEM name)
  add_custom_command(OUTPUT "${output}"
                     COMMAND ${CMAKE_C_COMPILER_LAUNCHER} "${RVX_CLANG}" ${flags} ${language_flags} ${ARGN} -MD
                             -MF ${name}.d -c "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -o "${output}"
                     DEPENDS "${source}" DEPFILE "${CMAKE_CURRENT_BINARY_DIR}/${name}.d"
                     COMMENT "Building the built-ins in ${name}.bc" VERBATIM)
endfunction()

set(modules "")
function(rvx_builtins name source)
  rvx_bitcode("${RVX_SHARE_DIR}/kernel/${name}.bc" ${source} ${ARGN})
  set(modules ${modules} ${name}.bc PARENT_SCOPE)
endfunction()

foreach(name math_scalar math_vector math_basic geometric integer relational shuffle vector_data legacy_atomics
        async_copy system printf dot_product images)
  rvx_builtins(${name} ${name}.cpp ${inline_everything})
endforeach()
rvx_builtins(half_data half_data.cpp ${inline_little})
rvx_builtins(rvv_kernels rvv_kernels.c --target=riscv64-unknown-elf -march=rv64imaf_zve32f -mabi=lp64f -Wall -Werror)
foreach(space global local generic)
  string(TOUPPER ${space} macro)
  rvx_builtins(atomics_${space} atomics.cpp -DSPACE=${macro} ${inline_little})
endforeach()
foreach(type char uchar short ushort int uint long ulong)
  rvx_builtins(convert_${type} convert.cpp -DRESULT=${type})
endforeach()
foreach(type half float double)
  rvx_builtins(convert_${type} convert.cpp -DRESULT=${type} -DREAL_RESULT)
endforeach()

set(sleef "${POCL_SOURCE_DIR}/lib/kernel/sleef")
set(sleef_flags -w -DPURE_C "-I${sleef}/libm" "-I${sleef}/arch" "-I${sleef}/include")
rvx_builtins(gamma_float gamma.c ${sleef_flags})
rvx_builtins(gamma_double gamma.c ${sleef_flags} -DDOUBLE_PRECISION)

rvx_bitcode("${RVX_SHARE_DIR}/runtime.bc" runtime.cpp -fno-builtin ${inline_everything})

# Not in the index: it becomes part of the built-ins of a device that has a DMA engine.
rvx_bitcode("${RVX_SHARE_DIR}/kernel/dma_copy.bc" async_copy.cpp -DWITH_DMA ${inline_everything})

find_program(RVX_LLVM_NM llvm-nm-22)
rvx_require(RVX_LLVM_NM llvm-22)
set(index "${RVX_SHARE_DIR}/kernel/index.txt")
list(TRANSFORM modules PREPEND "${RVX_SHARE_DIR}/kernel/" OUTPUT_VARIABLE module_paths)
add_custom_command(OUTPUT "${index}"
                   COMMAND "${CMAKE_COMMAND}" "-DNM=${RVX_LLVM_NM}" "-DMODULES=${modules}" "-DINDEX=${index}"
                           -P "${CMAKE_CURRENT_SOURCE_DIR}/write_index.cmake"
                   DEPENDS ${module_paths} write_index.cmake COMMENT "Indexing the built-ins" VERBATIM)
add_custom_target(rvx_kernel_library ALL DEPENDS "${index}" "${RVX_SHARE_DIR}/runtime.bc"
                  "${RVX_SHARE_DIR}/kernel/dma_copy.bc")
install(FILES "${RVX_SHARE_DIR}/runtime.bc" DESTINATION share/pocl-rvx)
