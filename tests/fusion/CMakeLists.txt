rvx_test(fusion_planner_test SOURCES planner_test.cpp LIBRARIES rvx_fusion)

rvx_test(fusion_brute_force SOURCES footprint_test.cpp plan_test.cpp random_summaries.cpp LIBRARIES rvx_fusion)
add_test(NAME fusion_brute_force_long COMMAND fusion_brute_force --gtest_brief=1)
set_tests_properties(fusion_brute_force_long PROPERTIES ENVIRONMENT RVX_TEST_SEEDS=30000)
# Under scripts/coverage, this program's branch counts would get the name of the driver's, and one would be lost.
set_property(TEST fusion_brute_force fusion_brute_force_long APPEND
             PROPERTY ENVIRONMENT "LLVM_PROFILE_FILE=${PROJECT_BINARY_DIR}/branch-counts/brute-force-%m%c.profraw")

foreach(mode always auto)
  rvx_python_test(fusion_${mode} test_${mode}.py)
  set_property(TEST fusion_${mode} APPEND PROPERTY ENVIRONMENT RVX_FUSION=${mode})
endforeach()

rvx_python_test(fusion_property test_property.py 0 4)
rvx_python_test(fusion_property_long test_property.py 4 32)
rvx_python_test(fusion_relaxed test_relaxed.py 0 5)
rvx_python_test(fusion_relaxed_long test_relaxed.py 5 100)
set_property(TEST fusion_relaxed fusion_relaxed_long APPEND PROPERTY ENVIRONMENT RVX_FUSION=always)

set_tests_properties(fusion_brute_force fusion_property fusion_relaxed PROPERTIES LABELS random)
set_tests_properties(fusion_brute_force_long fusion_property_long fusion_relaxed_long
                     PROPERTIES LABELS "random;full" TIMEOUT 3600)
