rvx_python_test(agent_suite suite_test.py)
rvx_python_test(agent_opencl opencl_test.py)
rvx_python_test(agent_command command_test.py)
