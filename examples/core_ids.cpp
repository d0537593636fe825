// Step 3: every core takes work, and reads its own ids from a CSR.
#include "example.h"

#include <set>

// Each group waits for all the others, so that no core can run two of them.
static const char *const source = R"(
kernel void core_ids(global uint2 *ids, volatile global uint *arrived) {
  ids[get_group_id(0)] = (uint2)(get_cluster_id(), get_core_id());
  atomic_inc(arrived);
  for (uint tries = 0; *arrived < get_num_groups(0) && tries < 2000000000; ++tries)
    ;
})";

static bool core_ids() {
  const example::Session session;
  const size_t cores = session.device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  const cl::Buffer ids(session.context, CL_MEM_WRITE_ONLY, cores * sizeof(cl_uint2));
  session.launch(session.build(source, "core_ids"), cores, 1, ids, session.upload<cl_uint>({0}));

  std::set<std::pair<cl_uint, cl_uint>> seen;
  for (const cl_uint2 &id : session.download<cl_uint2>(ids))
    seen.emplace(id.s[0], id.s[1]);
  for (const auto &[cluster, core] : seen)
    std::cout << "cluster " << cluster << ", core " << core << "\n";
  return seen.size() == cores;
}

int main() { return example::run("core_ids", core_ids); }
