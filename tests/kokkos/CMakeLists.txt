# These build their programs when they run, so that an ordinary build compiles no Kokkos code.
rvx_python_test(kokkos_examples examples_test.py)
rvx_python_test(kokkos_backend backend_test.py)
rvx_python_test(kokkos_libraries libraries_test.py)
set_tests_properties(kokkos_libraries PROPERTIES LABELS full)
