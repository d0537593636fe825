rvx_compiler_stage(rvx_vectorize
  analysis/barriers.cpp analysis/block_order.cpp analysis/cost.cpp analysis/divergence.cpp analysis/fields.cpp
  analysis/frequencies.cpp analysis/guessed_uniformity.cpp analysis/lookups.cpp analysis/machine_ops.cpp
  analysis/operations.cpp analysis/schedule.cpp analysis/shapes.cpp analysis/unit_stride_loops.cpp
  analysis/guards.cpp analysis/lane_prices.cpp analysis/polynomials.cpp analysis/registers.cpp analysis/vector_forms.cpp
  emit/across_lanes.cpp emit/affine.cpp emit/chunk_function.cpp emit/fields.cpp emit/finish.cpp emit/lane_builder.cpp
  emit/lookups.cpp emit/memory.cpp emit/narrow.cpp emit/vector_forms.cpp
  prepare/control_flow.cpp prepare/count_searches.cpp prepare/dead_code.cpp prepare/delay_stores.cpp
  prepare/equal_phis.cpp prepare/full_chunks.cpp prepare/indices.cpp prepare/local_memory.cpp
  prepare/load_ahead.cpp prepare/merge_rows.cpp prepare/private_memory.cpp prepare/retry_loops.cpp prepare/scalarize_loops.cpp
  prepare/share_row_loads.cpp prepare/skew_rows.cpp
  prepare/split_vectors.cpp prepare/unmerge_accesses.cpp prepare/unroll_walks.cpp
  candidate.cpp chunk.cpp fallback.cpp given_chunk.cpp parameters.cpp plan.cpp print_analyses.cpp vectorize.cpp)
target_link_libraries(rvx_vectorize PUBLIC rvx_ir rvx_description)
