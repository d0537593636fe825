rvx_test(description SOURCES description_test.cpp hardware_keys_test.cpp timing_keys_test.cpp LIBRARIES rvx_description)
rvx_test(description_isa SOURCES isa_test.cpp LIBRARIES rvx_description rvx_llvm)
