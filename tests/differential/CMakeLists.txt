rvx_python_test(differential test_differential.py --count 48 --peer-every 2)
# Selects between two addresses, and the index of one wraps in the lanes that take the other.
rvx_python_test(differential_dropped_address test_differential.py --first 1565 --count 1)
rvx_python_test(differential_full test_differential.py --first 1000 --count 2400 --peer-every 5 --jobs 2)
set_tests_properties(differential_full PROPERTIES LABELS full TIMEOUT 14400)
