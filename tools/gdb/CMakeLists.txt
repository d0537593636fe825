configure_file(rvx_gdb.py "${RVX_SHARE_DIR}/debug/rvx_gdb.py" COPYONLY)
install(FILES rvx_gdb.py DESTINATION share/pocl-rvx/debug)
