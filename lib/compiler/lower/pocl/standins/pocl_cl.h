#pragma once

#include "config.h"

#define POCL_MSG_WARN(...) ((void)0)

/// PoCL's environment variables do not steer our compiler: the cache would not know of them.
inline int pocl_get_bool_option(const char *, int fallback) { return fallback; }
