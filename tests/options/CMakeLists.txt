rvx_test(options SOURCES options_test.cpp LIBRARIES rvx_support Threads::Threads)
rvx_python_test(options_in_programs programs_test.py)

add_executable(options_page options_page.cpp)
target_link_libraries(options_page PRIVATE rvx_support)
rvx_own_code(options_page)
add_test(NAME options_page COMMAND options_page --check "${PROJECT_SOURCE_DIR}/docs/options.md")
add_custom_target(rvx_options_page COMMAND options_page --write "${PROJECT_SOURCE_DIR}/docs/options.md" VERBATIM)
