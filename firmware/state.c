#include "state.h"

struct rvx_control control;
struct rvx_rings rings __attribute__((section(".uninitialized.rings")));
bool has_time_csr;
struct hart harts[RVX_MAX_HARTS];
struct running_launch running RVX_CACHE_LINE;
