# The backend is only headers, so it is compiled against whichever Kokkos a project brings.
rvx_cxx_files(include overlay cmake)
