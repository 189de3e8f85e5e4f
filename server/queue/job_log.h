#pragma once

#include <spdlog/spdlog.h>

#include "kernels/core/text.h"
#include "sim/v1/job.pb.h"

namespace sim {

/// One line, which starts with the job and its user.
inline void log_job(spdlog::level::level_enum level, const std::string& id, const std::string& owner,
                    const std::string& text) {
  spdlog::log(level, "job={} user={} {}", id, printable(owner), printable(text));
}

inline void log_job(spdlog::level::level_enum level, const v1::Job& job, const std::string& text) {
  log_job(level, job.id(), job.owner(), text);
}

}  // namespace sim
