rvx_test(description SOURCES description_test.cpp timing_keys_test.cpp LIBRARIES rvx_description)
