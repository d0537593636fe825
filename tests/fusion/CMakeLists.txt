rvx_test(fusion_planner_test SOURCES planner_test.cpp LIBRARIES rvx_fusion)

foreach(mode always auto)
  rvx_python_test(fusion_${mode} test_${mode}.py)
  set_property(TEST fusion_${mode} APPEND PROPERTY ENVIRONMENT RVX_FUSION=${mode})
endforeach()

rvx_python_test(fusion_property test_property.py 0 30)
rvx_python_test(fusion_property_long test_property.py 1000 1500)
set_tests_properties(fusion_property_long PROPERTIES LABELS full TIMEOUT 7200)
