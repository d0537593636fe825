rvx_python_test(offload_driver driver_test.py)
rvx_python_test(offload_patterns patterns_test.py)
