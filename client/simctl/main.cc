#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "client/simctl/command_line.h"
#include "proto/rpc/logging.h"

namespace sim::simctl {
namespace {

// Exits with the session alive, as its Ctrl-C thread needs, and without waiting for gRPC to wind down.
[[noreturn]] void run(Command command, const Options& options, Console& console) {
  Session session(options, console);
  Exit status = Exit::kDone;
  try {
    status = command(session);
  } catch (const std::exception& exception) {
    status = session.fail(exception);
  }
  std::_Exit(static_cast<int>(status));
}

Exit start(int argc, char** argv) {
  rpc::silence_library_logs();
  // Known before parsing, so that an error of usage is JSON too.
  const auto has = [&](std::string_view word) { return std::ranges::count(std::span(argv, argc), word) > 0; };
  Console console(has("--json") && !has("--complete"));
  try {
    Options options;
    const Request request = parse_command_line(argc, argv, options);
    if (request.command != nullptr) run(request.command, options, console);
    console.result_text(request.text);
    return Exit::kDone;
  } catch (const Error& error) {
    console.error(error);
    return exit_for(error.reason());
  }
}

}  // namespace
}  // namespace sim::simctl

int main(int argc, char** argv) try {
  return static_cast<int>(sim::simctl::start(argc, argv));
} catch (const std::exception& exception) {
  std::fprintf(stderr, "simctl: %s\n", exception.what());
  return static_cast<int>(sim::simctl::Exit::kBadInput);
}
