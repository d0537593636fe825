// PoCL's private headers. Only this folder's target can find them.
#pragma once

#include "pocl_cl.h"
#include "pocl_timing.h"
#include "pocl_util.h"
