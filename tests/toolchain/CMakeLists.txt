rvx_python_test(toolchain_patches patches_test.py)
set_property(TEST toolchain_patches APPEND PROPERTY ENVIRONMENT "RVX_POCL_TARBALL=${POCL_TARBALL}")
rvx_python_test(toolchain_mirror mirror_test.py)
