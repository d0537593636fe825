// The two passes that decide in which order a hart runs the work-items of a group.
#pragma once

#include "workgroup/item_function.h"

namespace rvx::compiler {

/// If the function still has sub-group primitives, makes it a chunk function for one sub-group, in scalar code.
void lower_sub_groups(ItemFunction &item, const Variant &variant);

/// Turns an item or chunk function into the work-group function: loops over the chunks, from barrier to barrier.
/// With `for_loop_vectorizer`, the loops are marked as parallel. Tells whether all regions had to share one loop.
bool lower_barriers(const ItemFunction &item, const Variant &variant, bool for_loop_vectorizer);

} // namespace rvx::compiler
