# Each suite has a quick sample, and a whole run under the label `full`.
function(rvx_suite name file quick whole)
  rvx_python_test(${name}_sample ${file} ${quick})
  rvx_python_test(${name} ${file} ${whole})
  set_tests_properties(${name} PROPERTIES LABELS full TIMEOUT 14400)
endfunction()

rvx_suite(piglit piglit.py --quick "")
rvx_suite(pocl_suite pocl.py --quick "")
rvx_suite(pyopencl test_pyopencl.py Quick Full)
rvx_suite(clblast clblast.py --quick "")
rvx_suite(clpeak clpeak.py --quick "")
