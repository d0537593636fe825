add_executable(soak soak.cpp)
rvx_own_code(soak)
target_compile_options(soak PRIVATE -O1)
target_link_libraries(soak PRIVATE OpenCL::OpenCL rvx_kmd Threads::Threads)
