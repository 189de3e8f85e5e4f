#include <fmt/ranges.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <cerrno>

#include "client/simctl/commands.h"
#include "client/simctl/reports.h"
#include "client/simctl/slurm_report.h"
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
using Findings = std::vector<Finding>;

std::string explain_socket(rpc::Address address, const std::string& cause) {
  const fs::path& path = address.socket_path();
  if (::access(path.c_str(), W_OK) != 0) {
    return errno == EACCES ? "you may not use this socket or its folder; ask to join the group that owns them"
                           : "there is no such socket; start simserve, or correct --server or SIMCTL_SERVER";
  }
  if (!fs::is_socket(path)) return fmt::format("this is not a socket; a daemon's is DATA/{}", rpc::kSocketName);
  if (!address.socket_is_live()) return "nothing listens on this socket, so its daemon has ended; see its log";
  return fmt::format("the program that listens there hangs, or is not simserve ({})", cause);
}

Finding examine_connection(const Session& session, const Error& error) {
  std::string cause = error.what();
  if (error.reason() == Reason::kUnreachable && !session.is_local()) {
    rpc::Address address(session.server_name());
    std::string advice = session.connection_advice(error);
    if (advice.empty()) advice = "; see that simserve runs and listens on this address";
    cause = address.is_socket() ? explain_socket(std::move(address), cause) : cause + advice;
  }
  return {"problem", "connection", as_utf8(session.server_name() + ": " + cause)};
}

void examine_devices(const v1::ServerStatus& status, Findings& findings) {
  if (!status.driver().empty() && !status.gpu_broken())
    findings.push_back({"ok", "driver", "NVIDIA's, for " + status.driver()});
  if (!status.no_gpu_reason().empty()) {
    findings.push_back({status.gpu_broken() ? "problem" : "note", status.gpu_broken() ? "driver" : "GPU",
                        "no GPU, so jobs use the CPU: " + status.no_gpu_reason()});
  }
  if (!status.missing_libraries().empty()) {
    findings.push_back({"problem", "CUDA",
                        fmt::format("the workers cannot open {}, which phase fields and transforms need on a GPU; "
                                    "install the CUDA toolkit, or add its folder to LD_LIBRARY_PATH",
                                    fmt::join(status.missing_libraries(), " or "))});
  }
  if (!status.no_mpi_reason().empty())
    findings.push_back({"note", "MPI", "jobs can have only one rank, as " + status.no_mpi_reason()});
  for (const v1::WorkerStatus& worker : status.workers()) {
    const std::string kind = v1::Device::Kind_Name(worker.device().kind());
    const std::string device =
        fmt::format("{}, {}", name_and_host(worker.device()), format_size(worker.device().memory_bytes()));
    if (worker.overdue()) {
      findings.push_back({"problem", kind, device + ": its worker is slow to start, and may be hung"});
    } else if (worker.last_exit().empty() && worker.drained()) {
      findings.push_back({"note", kind, device + ": an admin has drained it"});
    } else if (worker.last_exit().empty()) {
      findings.push_back({"ok", kind, device});
    } else {
      findings.push_back({"problem", kind,
                          fmt::format("{}: its worker {}; the {} log says why", device, worker.last_exit(),
                                      worker.device().host().empty() ? "daemon's" : "host's")});
    }
  }
}

void examine_slurm(const Session& session, const v1::ServerStatus& status, Findings& findings) {
  if (status.workers().empty() && status.slurm().empty())
    findings.push_back({"note", "workers", "none has joined, so jobs wait; see " + session.command("worker --help")});
  for (const v1::SlurmStatus& slurm : status.slurm()) {
    findings.push_back({"ok", "Slurm", describe_terms(slurm)});
    const auto note = [&](std::string text) {
      std::ranges::replace(text, '\n', ' ');
      findings.push_back({"problem", "Slurm", std::move(text)});
    };
    if (slurm.failures() > 0)
      note(describe_failures(slurm, session.command("slurm resume")) + ": " + slurm.last_failure());
    const auto pending = std::ranges::find(slurm.allocations(), v1::Allocation::PENDING, &v1::Allocation::state);
    if (pending != slurm.allocations().end() && !pending->reason().empty())
      findings.push_back(
          {"note", "Slurm", fmt::format("allocation {} is pending ({})", pending->slurm_id(), pending->reason())});
    if (!slurm.command_problem().empty()) note(slurm.command_problem());
  }
}

void examine_data(const v1::ServerStatus& status, Findings& findings) {
  const std::string usage = fmt::format("{}, with {} of arrays and {} free", status.data_folder(),
                                        format_size(status.stored_bytes()), format_size(status.free_disk_bytes()));
  if (status.data_problem().empty()) {
    findings.push_back({status.free_disk_bytes() < kLowDiskBytes ? "note" : "ok", "data", usage});
  } else {
    findings.push_back({"problem", "data", fmt::format("{}: {}", usage, status.data_problem())});
  }
  if (const int count = status.damaged_arrays(); count > 0) {
    findings.push_back(
        {"problem", "data",
         fmt::format("{} stored {} damaged; check the disk, and restore, run again or delete these: {}", count,
                     count == 1 ? "array is" : "arrays are",
                     status.damaged_jobs().empty() ? "none" : fmt::to_string(fmt::join(status.damaged_jobs(), ", ")))});
  }
}

Findings examine(const Session& session, const v1::ServerStatus& status) {
  Findings findings = {{"ok", "server", as_utf8(session.server_name())}};
  if (status.stopping()) findings.push_back({"problem", "server", "it is stopping, once its jobs have checkpoints"});
  if (status.version() == version()) {
    findings.push_back({"ok", "version", status.version()});
  } else {
    findings.push_back(
        {"note", "version", fmt::format("the server is {}, and simctl is {}", status.version(), version())});
  }
  examine_devices(status, findings);
  examine_slurm(session, status, findings);
  examine_data(status, findings);
  if (status.has_limits() && status.queued_jobs() >= status.limits().queued_jobs())
    findings.push_back({"note", "queue", fmt::format("it is full, with {} jobs", status.queued_jobs())});
  return findings;
}

// Returns whether all is well.
bool report(Console& console, const Findings& findings, nlohmann::json result = {}) {
  Rows rows;
  bool healthy = true;
  for (const auto& [level, subject, text] : findings) {
    rows.push_back({level, subject, text});
    result["findings"].push_back({{"level", level}, {"subject", subject}, {"text", text}});
    healthy = healthy && std::string_view(level) != "problem";
  }
  result["healthy"] = healthy;
  console.result(result.dump(1), format_table(rows));
  return healthy;
}

}  // namespace

Exit doctor(Session& session) try {
  session.do_without_retries();
  const v1::ServerStatus status = session.server().status();
  return report(session.console(), examine(session, status)) ? Exit::kDone : Exit::kJobFailed;
} catch (const Error& error) {
  if (exit_for(error.reason()) != Exit::kUnreachable) throw;
  const Finding finding = examine_connection(session, error);
  report(session.console(), {finding},
         {{"error", {{"reason", reason_name(error.reason())}, {"message", finding.text}}}});
  return Exit::kUnreachable;
}

}  // namespace sim::simctl
