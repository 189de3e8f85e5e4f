#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <CLI/CLI.hpp>

#include <cstdio>
#include <cstdlib>

#include "kernels/core/error.h"
#include "kernels/core/process.h"
#include "kernels/core/version.h"
#include "proto/rpc/logging.h"
#include "server/daemon/daemon.h"

namespace {

constexpr int kBadUsage = 2;

constexpr const char* kExamples = R"(Examples:
  simserve --data ~/simserve-data --listen unix:/tmp/simserve.sock
  simserve --data ~/simserve-data --listen 127.0.0.1:7070

Point simctl at it with --server or SIMCTL_SERVER. For your own use, simctl starts a daemon by itself.)";

// For the workers to inherit, since OpenMP reads it as a program loads. By default its threads spin for milliseconds at
// a barrier, and slow a job several times over when another program wants a core.
void shorten_openmp_spinning() {
  if (sim::environment_variable("OMP_WAIT_POLICY")) return;
  ::setenv("GOMP_SPINCOUNT", "2000", 0);  // NOLINT(concurrency-mt-unsafe): there is one thread yet
}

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
  shorten_openmp_spinning();
  spdlog::set_default_logger(spdlog::stderr_color_mt("simserve"));
  sim::run_daemon(options);
  return 0;
} catch (const std::exception& exception) {
  std::fprintf(stderr, "simserve: %s\n", sim::as_error(exception).what());
  return kBadUsage;
}
