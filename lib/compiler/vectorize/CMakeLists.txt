rvx_compiler_stage(rvx_vectorize
  analysis/block_order.cpp analysis/cost.cpp analysis/divergence.cpp analysis/frequencies.cpp analysis/operations.cpp
  analysis/barriers.cpp analysis/fields.cpp analysis/shapes.cpp analysis/unit_stride_loops.cpp
  emit/across_lanes.cpp emit/chunk_function.cpp emit/lane_builder.cpp emit/affine.cpp emit/finish.cpp
  emit/fields.cpp emit/memory.cpp
  prepare/analyses.cpp prepare/control_flow.cpp prepare/delay_stores.cpp prepare/equal_phis.cpp prepare/indices.cpp
  prepare/scalarize_loops.cpp prepare/merge_rows.cpp prepare/private_memory.cpp
  prepare/skew_rows.cpp prepare/split_vectors.cpp prepare/unmerge_accesses.cpp prepare/retry_loops.cpp
  candidate.cpp chunk.cpp plan.cpp vectorize.cpp)
target_link_libraries(rvx_vectorize PUBLIC rvx_ir)
