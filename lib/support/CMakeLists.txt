rvx_library(rvx_support files.cpp layout.cpp log.cpp options.cpp programs.cpp text.cpp)
target_link_libraries(rvx_support PUBLIC tl::expected ${CMAKE_DL_LIBS})
target_compile_definitions(rvx_support PUBLIC RVX_VERSION="${PROJECT_VERSION}")
