#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "client/simctl/commands.h"
#include "client/simctl/reports.h"
#include "kernels/core/text.h"
#include "kernels/core/version.h"
#include "proto/spec/messages.h"

namespace sim::simctl {
namespace {

constexpr std::int64_t kLowDiskBytes = std::int64_t{1} << 30;

struct Finding {
  const char* level;  // "ok", "note" or "problem"
  std::string subject;
  std::string text;
};

Finding examine(const v1::WorkerStatus& worker) {
  const std::string kind = v1::Device::Kind_Name(worker.device().kind());
  const std::string device = fmt::format("{}, {}", worker.device().name(), format_size(worker.device().memory_bytes()));
  if (worker.last_exit().empty()) return {"ok", kind, device};
  return {"problem", kind, fmt::format("{}: its worker {}; the daemon's log says why", device, worker.last_exit())};
}

std::vector<Finding> examine(const std::string& server, const v1::ServerStatus& status) {
  std::vector<Finding> findings = {{"ok", "server", server}};
  if (status.version() == version()) {
    findings.push_back({"ok", "version", status.version()});
  } else {
    findings.push_back(
        {"note", "version", fmt::format("the server is {}, and simctl is {}", status.version(), version())});
  }
  if (!status.no_gpu_reason().empty())
    findings.push_back({"note", "GPU", "none, so jobs use the CPU: " + status.no_gpu_reason()});
  for (const v1::WorkerStatus& worker : status.workers()) findings.push_back(examine(worker));
  findings.push_back({status.free_disk_bytes() < kLowDiskBytes ? "note" : "ok", "data",
                      fmt::format("{}, with {} free", status.data_folder(), format_size(status.free_disk_bytes()))});
  return findings;
}

}  // namespace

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
  const std::string no_gpu = server.no_gpu_reason().empty() ? "" : "No GPU: " + server.no_gpu_reason();
  session.console().result(spec::to_json(server), printable(heading) + "\n" + format_table(rows) + printable(no_gpu));
  return Exit::kDone;
}

Exit doctor(Session& session) {
  const v1::ServerStatus server = session.server().status();
  Rows rows;
  nlohmann::json findings = nlohmann::json::array();
  bool healthy = true;
  for (const auto& [level, subject, text] : examine(as_utf8(session.server_name()), server)) {
    rows.push_back({level, subject, text});
    findings.push_back({{"level", level}, {"subject", subject}, {"text", text}});
    healthy = healthy && std::string_view(level) != "problem";
  }
  session.console().result(nlohmann::json{{"healthy", healthy}, {"findings", findings}}.dump(1), format_table(rows));
  return healthy ? Exit::kDone : Exit::kJobFailed;
}

}  // namespace sim::simctl
