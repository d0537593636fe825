# Each suite has a quick sample, and a whole run under the label `full`.
function(rvx_suite name file quick whole)
  rvx_python_test(${name}_sample ${file} ${quick})
  rvx_python_test(${name} ${file} ${whole})
  set_tests_properties(${name} PROPERTIES LABELS full TIMEOUT 14400)
endfunction()

rvx_suite(piglit piglit.py --quick "")
rvx_suite(pocl_suite pocl.py --quick "")
rvx_suite(pyopencl test_pyopencl.py Quick Full)
# The other suites do this for each of their cases, in suite.py.
set_property(TEST pyopencl_sample pyopencl APPEND PROPERTY ENVIRONMENT RVX_VERIFY=1)
set_tests_properties(pyopencl_sample pyopencl PROPERTIES FAIL_REGULAR_EXPRESSION "verify: kernel `[^`]*`: unexplained")
rvx_suite(clblast clblast.py --quick "")
rvx_suite(clpeak clpeak.py --quick "")

foreach(application opencv hashcat x264 darktable gegl ffmpeg)
  rvx_python_test(application_${application} applications.py ${application})
  set_tests_properties(application_${application} PROPERTIES LABELS full TIMEOUT 3600)
endforeach()
