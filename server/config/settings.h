#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/file.h"
#include "proto/rpc/address.h"
#include "server/config/slurm_settings.h"
#include "server/supervisor/worker_patience.h"
#include "sim/config/v1/config.pb.h"
#include "sim/v1/server_service.pb.h"

namespace sim {

struct Retention {
  std::optional<double> job_seconds{};
  std::optional<std::int64_t> bytes{};
  double unused_seconds = 0;
};

/// A config with its defaults filled in. sim.config.v1.Config explains each.
struct Settings {
  fs::path data;
  std::vector<std::string> listen;
  std::string web;  ///< empty for none
  bool insecure_loopback;
  bool socket_for_group;
  std::optional<config::v1::Tls> tls;
  std::optional<std::int64_t> quota_bytes;
  double fair_share_seconds;
  int cpu_workers;
  std::optional<double> idle_exit_seconds;
  config::v1::Config::LogLevel log_level;
  double checkpoint_seconds;
  double stop_seconds;
  WorkerPatience patience;
  Retention retention;
  v1::Limits limits;
  std::vector<std::string> teachers;
  std::vector<fs::path> sandbox_folders;
  bool local_workers;
  std::string advertise;  ///< empty for the default
  std::vector<SlurmSettings> slurm;
};

/// Makes the file's paths start at its folder. Refuses what interpret() would, naming the file, but for a missing
/// `data`.
config::v1::Config read_config(const fs::path& file);

/// Refuses a value out of range, naming the field.
Settings interpret(const config::v1::Config& config);

/// These two refuse one that is malformed.
std::vector<rpc::Address> addresses_of(const Settings& settings);
std::optional<rpc::Address> web_address_of(const Settings& settings);
bool needs_tls(const Settings& settings, const rpc::Address& address);
/// Whether the API does, on any of its addresses.
bool listens_with_tls(const Settings& settings);

constexpr const char* kWorkersNeedTls =
    R"(workers on other hosts need a port with TLS: run `simserve init`, and add listen: "0.0.0.0:7070")";

/// Refuses settings under which other hosts are to bring workers, and could not reach the daemon.
void expect_way_for_workers(const Settings& settings);

}  // namespace sim
