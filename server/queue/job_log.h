#pragma once

#include <spdlog/spdlog.h>

#include "kernels/core/text.h"
#include "sim/v1/job.pb.h"

namespace sim {

/// One line, which starts with the job and its user.
inline void log_job(spdlog::level::level_enum level, const v1::Job& job, const std::string& text) {
  spdlog::log(level, "job={} user={} {}", job.id(), printable(job.owner()), printable(text));
}

}  // namespace sim
