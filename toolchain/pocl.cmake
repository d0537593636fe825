include("${CMAKE_CURRENT_LIST_DIR}/pocl_source.cmake")
