#include <fmt/format.h>

#include "client/simctl/commands.h"
#include "client/simctl/reports.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"

namespace sim::simctl {

Exit status(Session& session) {
  const v1::ServerStatus server = session.server().status();
  Rows rows = {{"DEVICE", "NAME", "MEMORY", "STATE", "JOB"}};
  for (const v1::WorkerStatus& worker : server.workers()) {
    rows.push_back({v1::Device::Kind_Name(worker.device().kind()), worker.device().name(),
                    format_size(worker.device().memory_bytes()), v1::WorkerStatus::State_Name(worker.state()),
                    worker.job_id()});
  }
  const std::string heading = fmt::format("Server {}, version {}: {} running, {} queued", session.server_name(),
                                          server.version(), server.running_jobs(), server.queued_jobs());
  std::string text = printable(heading) + "\n" + format_table(rows);
  if (!server.no_gpu_reason().empty()) text += "No GPU: " + printable(server.no_gpu_reason()) + "\n";
  if (!server.healthy()) text += fmt::format("It is not healthy; {} says why\n", printable(session.command("doctor")));
  session.console().result(spec::to_json(server), text);
  return Exit::kDone;
}

Exit limits(Session& session) {
  const v1::Limits limits = session.server().status().limits();
  const Rows rows = {{"size of a problem", format_size(limits.problem_bytes())},
                     {"length of a formula", fmt::format("{} bytes", limits.formula_bytes())},
                     {"nesting of a formula", fmt::format("{} levels", limits.formula_nesting())},
                     {"cells of a grid", std::to_string(limits.cells())},
                     {"steps of a job", std::to_string(limits.steps())},
                     {"rows of a series", std::to_string(limits.series_rows())},
                     {"snapshots of a job",
                      fmt::format("{}, and {} in all", limits.snapshots(), format_size(limits.snapshot_bytes()))},
                     {"queued jobs", std::to_string(limits.queued_jobs())},
                     {"open watches", std::to_string(limits.open_watches())},
                     {"open transfers", std::to_string(limits.open_transfers())}};
  session.console().result(spec::to_json(limits), format_table(rows));
  return Exit::kDone;
}

}  // namespace sim::simctl
