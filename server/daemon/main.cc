#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <CLI/CLI.hpp>

#include <cstdio>

#include "kernels/core/error.h"
#include "kernels/core/version.h"
#include "proto/rpc/logging.h"
#include "server/daemon/daemon.h"

namespace {

constexpr int kBadUsage = 2;

constexpr const char* kExamples = R"(Examples:
  simserve --data ~/simserve-data --listen unix:/tmp/simserve.sock
  simserve --data ~/simserve-data --listen 127.0.0.1:7070

Point simctl at it with --server or SIMCTL_SERVER. For your own use, simctl starts a daemon by itself.)";

}  // namespace

int main(int argc, char** argv) try {
  sim::DaemonOptions options;
  CLI::App app("Queues simulation problems, runs them on this host's GPUs and CPU, and checks the answers.",
               "simserve");
  app.footer(kExamples);
  app.set_version_flag("--version", std::string("simserve ") + sim::version());
  app.add_option("--data", options.data, "The folder for jobs, arrays and references")->required()->type_name("DIR");
  app.add_option("--listen", options.listen, "unix:PATH, or HOST:PORT on loopback (default: unix:DIR/simserve.sock)")
      ->type_name("ADDRESS");
  app.add_option("--idle-exit", options.idle_exit_seconds,
                 "Stop after this long without jobs or calls (default: never)")
      ->type_name("SECONDS");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  sim::rpc::silence_library_logs();
  spdlog::set_default_logger(spdlog::stderr_color_mt("simserve"));
  sim::run_daemon(options);
  return 0;
} catch (const std::exception& exception) {
  std::fprintf(stderr, "simserve: %s\n", sim::as_error(exception).what());
  return kBadUsage;
}
