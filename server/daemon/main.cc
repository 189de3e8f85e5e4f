#include <malloc.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <CLI/CLI.hpp>

#include <cstdio>
#include <cstdlib>

#include "kernels/core/fail.h"
#include "kernels/core/process.h"
#include "kernels/core/version.h"
#include "proto/cli/manual.h"
#include "proto/rpc/logging.h"
#include "server/daemon/daemon.h"
#include "server/daemon/setup.h"
#include "server/supervisor/discovery.h"

namespace sim {
namespace {

using config::v1::Config;

constexpr int kBadUsage = 2;

constexpr const char* kExamples = R"(Examples:
  simserve --data ~/simserve-data --listen unix:/tmp/simserve.sock
  simserve init --data /srv/simserve --admin ada
  simserve --data /srv/simserve --listen 0.0.0.0:7070 --web 0.0.0.0:7071
  simserve --config /etc/simserve.txtpb

Point simctl at it with `simctl login`, --server or SIMCTL_SERVER.
For your own use, simctl starts a daemon by itself.)";

struct Options {
  std::optional<std::string> config;
  std::optional<std::string> data;
  std::vector<std::string> listen;
  std::optional<std::string> web;
  bool insecure_loopback = false;
  std::optional<double> idle_exit_seconds;
  std::string admin = "admin";
  std::vector<std::string> hosts;
};

Settings settings_for(const Options& options) {
  Config config = options.config ? read_config(*options.config) : Config();
  if (options.data) config.set_data(*options.data);
  if (!options.listen.empty()) config.mutable_listen()->Assign(options.listen.begin(), options.listen.end());
  if (options.web) config.set_web(*options.web);
  if (options.insecure_loopback) config.set_insecure_loopback(true);
  if (options.idle_exit_seconds) config.set_idle_exit_seconds(*options.idle_exit_seconds);
  if (config.data().empty()) refuse("--data is required, unless the --config file has `data`; see `simserve --help`");
  return interpret(config);
}

void add_storage_options(CLI::App& app, Options& options) {
  app.add_option("--config", options.config, "Settings, in Protobuf's text format; the other options override them")
      ->type_name("FILE");
  app.add_option("--data", options.data, "The folder for jobs, arrays and references")->type_name("DIR");
}

void add_serving_options(CLI::App& app, Options& options) {
  app.add_option("--listen", options.listen,
                 "unix:PATH, or HOST:PORT with TLS and users; may be repeated (default: unix:DIR/simserve.sock)")
      ->type_name("ADDRESS")
      ->allow_extra_args(false);
  app.add_option("--web", options.web, "Serve the web page and /metrics on this HOST:PORT, with the same TLS and users")
      ->type_name("ADDRESS");
  app.add_flag("--insecure-loopback", options.insecure_loopback,
               "Waive TLS and users on a loopback address: every user of this host is then an admin");
  app.add_option("--idle-exit", options.idle_exit_seconds,
                 "Stop after this long without jobs or calls (default: never)")
      ->type_name("SECONDS");
}

const CLI::App& add_init(CLI::App& app, Options& options) {
  CLI::App& init = *app.add_subcommand("init", "Set up a server for remote users: its certificate and first admin");
  init.group("Commands");
  init.footer("Run it again, with the server stopped, to replace an admin's lost token.");
  add_storage_options(init, options);
  init.add_option("--admin", options.admin, "The admin's name (default: admin)")->type_name("NAME");
  init.add_option("--host", options.hosts, "Another name or IP address for the certificate; simctl needs none")
      ->type_name("HOST")
      ->allow_extra_args(false);
  return init;
}

void start_log(Config::LogLevel level) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("simserve"));
  if (level == Config::DEBUG) spdlog::set_level(spdlog::level::debug);
  if (level == Config::WARNING) spdlog::set_level(spdlog::level::warn);
  if (level == Config::ERROR) spdlog::set_level(spdlog::level::err);
}

// By default, glibc gives a transfer's buffers back to the kernel and faults them in again, chunk after chunk. This
// keeps up to 128 MiB of them.
void keep_freed_buffers() {
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread yet
  ::mallopt(M_ARENA_MAX, 8);
  ::mallopt(M_TRIM_THRESHOLD, 16 << 20);
  ::mallopt(M_MMAP_THRESHOLD, 4 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace
}  // namespace sim

int main(int argc, char** argv) try {
  sim::Options options;
  CLI::App app("Queues simulation problems, runs them on GPUs and CPUs, and checks the answers.", "simserve");
  app.footer(sim::kExamples);
  app.set_version_flag("--version", std::string("simserve ") + sim::version());
  sim::add_storage_options(app, options);
  sim::add_serving_options(app, options);
  const CLI::App& init = sim::add_init(app, options);
  sim::cli::add_manual_option(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : sim::kBadUsage;
  }
  const sim::Settings settings = sim::settings_for(options);
  ::umask(S_IRWXG | S_IRWXO);  // the host has other users, and a socket's permissions are its only guard
  if (init.parsed()) {
    fmt::print("{}", sim::set_up_server(settings, options.admin, options.hosts));
    return 0;
  }
  sim::rpc::silence_library_logs();
  sim::shorten_openmp_spinning();
  sim::keep_freed_buffers();
  sim::allow_many_open_files();  // each watcher has a connection
  sim::start_log(settings.log_level);
  sim::run_daemon(settings);
  return 0;
} catch (const std::exception& exception) {
  std::fprintf(stderr, "simserve: %s\n", sim::as_error(exception).what());
  return sim::kBadUsage;
}
