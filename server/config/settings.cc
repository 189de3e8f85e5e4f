#include "server/config/settings.h"

#include <algorithm>
#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/formula/formula.h"
#include "kernels/solver/fixed_steps.h"
#include "proto/spec/groups.h"
#include "proto/spec/messages.h"
#include "proto/spec/spec.h"
#include "proto/spec/text_format.h"
#include "proto/toolkit/archive.h"
#include "server/config/ranged.h"

namespace sim {
namespace {

using config::v1::Config;

constexpr std::int64_t kMostFileBytes = 1 << 20;
constexpr double kHour = 3600;
constexpr double kGibibyte = 1 << 30;
constexpr double kMostStreams = 1e5;
constexpr double kMostCpuWorkers = 1024;
constexpr int kMostRemoteDevices = 4000;
constexpr std::string_view kUnixScheme = "unix:";

std::int64_t in_bytes(double gibibytes) { return std::llround(gibibytes * kGibibyte); }

Retention read_retention(const config::v1::Retention& given) {
  // 0 is refused, as some would take it for "never" and lose every job.
  const auto days = ranged("retention.days", given.has_days(), given.days(), 1e-6, 1e4);
  const auto gibibytes = ranged("retention.gibibytes", given.has_gibibytes(), given.gibibytes(), 1e-6);
  const auto hours = ranged("retention.unused_hours", given.has_unused_hours(), given.unused_hours(), 1e-4, 1e5);
  Retention retention{.unused_seconds = hours.value_or(24) * kHour};
  if (days) retention.job_seconds = *days * 24 * kHour;
  if (gibibytes) retention.bytes = in_bytes(*gibibytes);
  return retention;
}

v1::Limits read_limits(const config::v1::Limits& given) {
  v1::Limits limits;
  limits.set_problem_bytes(spec::kMaxProblemBytes);
  limits.set_formula_bytes(formula::kMaxLength);
  limits.set_formula_nesting(formula::kMaxNesting);
  limits.set_steps(kMaxSteps);
  limits.set_series_rows(kMaxSeriesRows);
  limits.set_snapshots(kMaxSnapshots);
  limits.set_cells(ranged("limits.cells", given.has_cells(), given.cells(), 1, kMaxValues).value_or(kMaxValues));
  limits.set_snapshot_bytes(
      in_bytes(ranged("limits.snapshot_gibibytes", given.has_snapshot_gibibytes(), given.snapshot_gibibytes(), 0)
                   .value_or(4096)));
  limits.set_queued_jobs(
      ranged("limits.queued_jobs", given.has_queued_jobs(), given.queued_jobs(), 1).value_or(100'000));
  limits.set_open_watches(
      ranged("limits.open_watches", given.has_open_watches(), given.open_watches(), 1, kMostStreams).value_or(2000));
  limits.set_open_transfers(
      ranged("limits.open_transfers", given.has_open_transfers(), given.open_transfers(), 1, kMostStreams)
          .value_or(256));
  if (const auto seconds = ranged("limits.job_seconds", given.has_job_seconds(), given.job_seconds(), 1e-3))
    limits.set_job_seconds(*seconds);
  limits.set_group_jobs(spec::kMaxGroupJobs);
  limits.set_group_bytes(spec::kMaxGroupBytes);
  limits.set_entry_bytes(toolkit::kMaxEntryBytes);
  limits.set_remote_devices(kMostRemoteDevices);
  return limits;
}

std::string read_advertise(const std::string& given) {
  std::string text = trim(given);
  if (text.empty()) return text;
  const rpc::Address address = within("advertise", [&] { return rpc::Address(text); });
  if (address.is_socket() || address.is_any_interface() || address.port() == "0")
    refuse("advertise: other hosts cannot dial {}; give this host's name and the port, as they see them", quote(text));
  return text;
}

std::string from_folder(const fs::path& folder, const char* field, const std::string& path) {
  if (path.starts_with('~') || path.starts_with('$'))
    refuse("{}: only a shell knows {}; write the path in full", field, path.front());
  if (path.find('\0') != std::string::npos) refuse("{}: a path cannot hold a zero byte", field);
  return (folder / path).string();
}

void expect_waiver_to_fit(const Settings& settings, const rpc::Address& address) {
  if (settings.insecure_loopback && needs_tls(settings, address)) {
    refuse("cannot listen on {}: only a loopback address, such as 127.0.0.1:PORT, may waive TLS and users",
           address.text());
  }
}

}  // namespace

Config read_config(const fs::path& file) {
  const std::string bytes = read_file(file, kMostFileBytes);
  return within(file.string(), [&] {
    Config config;
    spec::parse_text_format(spec::as_text(bytes), config);
    spec::check_well_formed(config);
    interpret(config);
    if (!config.data().empty()) config.set_data(from_folder(file.parent_path(), "data", config.data()));
    for (std::string& address : *config.mutable_listen()) {
      if (address.starts_with(kUnixScheme))
        address =
            std::string(kUnixScheme) + from_folder(file.parent_path(), "listen", address.substr(kUnixScheme.size()));
    }
    if (config.has_tls()) {
      config::v1::Tls& tls = *config.mutable_tls();
      tls.set_certificate(from_folder(file.parent_path(), "tls.certificate", tls.certificate()));
      tls.set_key(from_folder(file.parent_path(), "tls.key", tls.key()));
    }
    for (std::string& folder : *config.mutable_contests()->mutable_folder())
      folder = from_folder(file.parent_path(), "contests.folder", folder);
    return config;
  });
}

Settings interpret(const Config& config) {
  const config::v1::Workers& workers = config.workers();
  const auto idle = ranged("idle_exit_seconds", config.has_idle_exit_seconds(), config.idle_exit_seconds(), 0);
  const config::v1::Users& users = config.users();
  const auto quota = ranged("users.quota_gibibytes", users.has_quota_gibibytes(), users.quota_gibibytes(), 1e-6);
  if (config.has_tls() && (config.tls().certificate().empty() || config.tls().key().empty()))
    refuse("tls: give both certificate and key");
  std::vector<std::string> listen(config.listen().begin(), config.listen().end());
  if (listen.empty()) listen = {std::string(kUnixScheme) + (fs::path(config.data()) / rpc::kSocketName).string()};
  return {.data = config.data(),
          .listen = std::move(listen),
          .web = trim(config.web()),
          .insecure_loopback = config.insecure_loopback(),
          .socket_for_group = config.socket_for_group(),
          .tls = config.has_tls() ? std::optional(config.tls()) : std::nullopt,
          .quota_bytes = quota ? std::optional(in_bytes(*quota)) : std::nullopt,
          .fair_share_seconds =
              ranged("users.fair_share_seconds", users.has_fair_share_seconds(), users.fair_share_seconds(), 0)
                  .value_or(3600),
          .cpu_workers =
              ranged("workers.cpu_count", workers.has_cpu_count(), workers.cpu_count(), 1, kMostCpuWorkers).value_or(1),
          .idle_exit_seconds = idle == 0.0 ? std::nullopt : idle,
          .log_level = config.log_level(),
          .checkpoint_seconds =
              ranged("checkpoint_seconds", config.has_checkpoint_seconds(), config.checkpoint_seconds(), 1e-3)
                  .value_or(300),
          .stop_seconds = ranged("stop_seconds", config.has_stop_seconds(), config.stop_seconds(), 0).value_or(60),
          .patience = {ranged("workers.silence_seconds", workers.has_silence_seconds(), workers.silence_seconds(), 1)
                           .value_or(WorkerPatience().silence_seconds),
                       ranged("workers.stall_seconds", workers.has_stall_seconds(), workers.stall_seconds(), 1)
                           .value_or(WorkerPatience().stall_seconds)},
          .retention = read_retention(config.retention()),
          .limits = read_limits(config.limits()),
          .teachers = {config.contests().teacher().begin(), config.contests().teacher().end()},
          .sandbox_folders = {config.contests().folder().begin(), config.contests().folder().end()},
          .local_workers = config.has_local_workers() ? config.local_workers() : config.slurm().empty(),
          .advertise = read_advertise(config.advertise()),
          .slurm = read_slurm_sections(config)};
}

std::vector<rpc::Address> addresses_of(const Settings& settings) {
  std::vector<rpc::Address> addresses;
  for (const std::string& text : settings.listen) {
    if (std::ranges::count(settings.listen, text) > 1) refuse("listen: {} is given twice", text);
    expect_waiver_to_fit(settings, addresses.emplace_back(text));
  }
  return addresses;
}

std::optional<rpc::Address> web_address_of(const Settings& settings) {
  if (settings.web.empty()) return std::nullopt;
  if (settings.web.starts_with(kUnixScheme) || settings.web.find(':') == std::string::npos)
    refuse("web: {} is not a HOST:PORT, such as 127.0.0.1:7071", quote(settings.web));
  rpc::Address address = within("web", [&] { return rpc::Address(settings.web); });
  if (address.port() != "0" && std::ranges::count(settings.listen, settings.web) > 0)
    refuse("web: {} is the API's; the page needs a port of its own", settings.web);
  expect_waiver_to_fit(settings, address);
  return address;
}

bool needs_tls(const Settings& settings, const rpc::Address& address) {
  return !address.is_socket() && !(settings.insecure_loopback && address.is_loopback());
}

bool listens_with_tls(const Settings& settings) {
  return std::ranges::any_of(addresses_of(settings), std::bind_front(needs_tls, std::cref(settings)));
}

void expect_way_for_workers(const Settings& settings) {
  if (settings.local_workers && settings.slurm.empty() && settings.advertise.empty()) return;
  if (!listens_with_tls(settings)) refuse("{}", kWorkersNeedTls);
}

}  // namespace sim
