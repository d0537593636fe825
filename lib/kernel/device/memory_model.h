#pragma once

#include "types.h"

/// The orders have the values of the compiler's __ATOMIC_ constants.
enum memory_order : uint { relaxed = __ATOMIC_RELAXED, sequentially_consistent = __ATOMIC_SEQ_CST };
enum memory_scope : uint { work_item_scope, work_group_scope, device_scope, all_devices_scope, sub_group_scope };

enum FenceFlags : uint { local_fence = 1, global_fence = 2, image_fence = 4 };
