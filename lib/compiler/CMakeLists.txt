add_library(rvx_compiler_types INTERFACE)
target_include_directories(rvx_compiler_types INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
# The compiler writes the summaries that fusion reads, and reads its recipes.
target_link_libraries(rvx_compiler_types INTERFACE rvx_support rvx_fusion)

# rvx_compiler_stage(NAME SOURCES...): a part of the compiler's own process. Includes start at lib/compiler.
function(rvx_compiler_stage target)
  add_library(${target} STATIC ${ARGN})
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}/lib/compiler")
  target_link_libraries(${target} PUBLIC rvx_compiler_types rvx_protocol rvx_llvm)
  # Assertions stay on in every build: one that fails ends only the compiler's process, and the application gets a build
  # error.
  target_compile_options(${target} PRIVATE -UNDEBUG)
  # The vectoriser's search is the only code of ours in which a compile spends long. Elsewhere the time goes in LLVM's
  # own library, and optimising would only lengthen the build.
  target_compile_options(${target} PRIVATE $<IF:$<STREQUAL:${target},rvx_vectorize>,-O1,-O0>)
  rvx_own_code(${target})
  # Parsing LLVM's headers is most of the time that a file takes to build, so they are parsed once for each
  # level of optimisation.
  if(target MATCHES "^rvx_(ir|vectorize)$")
    target_precompile_headers(${target} PRIVATE
      <llvm/Analysis/LoopInfo.h> <llvm/Analysis/PostDominators.h> <llvm/Analysis/ValueTracking.h>
      <llvm/IR/DebugInfoMetadata.h> <llvm/IR/IRBuilder.h> <llvm/IR/InstIterator.h> <llvm/IR/IntrinsicInst.h>
      <llvm/IR/Module.h> <llvm/IR/PassManager.h> <llvm/IR/PatternMatch.h> <llvm/Support/FormatVariadic.h>
      <llvm/Transforms/Utils/BasicBlockUtils.h> <llvm/Transforms/Utils/Cloning.h> <llvm/Transforms/Utils/Local.h>
      <filesystem> <map> <tl/expected.hpp>)
    target_compile_options(${target} PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
  elseif(NOT target IN_LIST RVX_COVERAGE)
    target_precompile_headers(${target} REUSE_FROM rvx_ir)
  endif()
endfunction()

foreach(part wire client local_size ir codegen workgroup lower check vectorize optimize frontend fusion pipeline worker)
  add_subdirectory(${part})
endforeach()
