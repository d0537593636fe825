# rvx_example(NAME): build/examples/NAME from NAME.cpp.
function(rvx_example name)
  add_executable(${name} ${name}.cpp)
  rvx_own_code(${name})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE OpenCL::OpenCL)
endfunction()

foreach(name query vecadd core_ids reduction matmul split_matmul)
  rvx_example(${name})
endforeach()
