rvx_test(specializer_test SOURCES specializer_test.cpp LIBRARIES rvx_driver_launch)
rvx_python_test(specialize test_specialize.py)
add_test(NAME specialize_full COMMAND /usr/bin/python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/test_specialize.py")
set_tests_properties(specialize_full PROPERTIES LABELS full TIMEOUT 1800
                                                ENVIRONMENT "${RVX_TEST_ENVIRONMENT};RVX_TEST_SAMPLES=60")
