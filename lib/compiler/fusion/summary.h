#pragma once

#include "frontend/frontend.h"
#include "rvx/compiler/fusion.h"

namespace rvx::compiler {

Outcome<fusion::Summary> make_summary(Session &session, const SummaryJob &job);

} // namespace rvx::compiler
