#pragma once

#include <string>

#include "server/queue/totals.h"
#include "sim/v1/server_service.pb.h"

namespace sim::web {

/// In Prometheus's text format.
std::string format_metrics(const v1::ServerStatus& status, const JobTotals& totals);

}  // namespace sim::web
