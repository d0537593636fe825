rvx_test(description SOURCES description_test.cpp LIBRARIES rvx_description)
