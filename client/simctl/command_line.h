#pragma once

#include <string>

#include "client/simctl/commands.h"

namespace sim::simctl {

/// Either a command to run, or the text that --help or --version asked for.
struct Request {
  Command command = nullptr;
  std::string text{};
};

/// Fills `options`, and refuses bad usage.
Request parse_command_line(int argc, char** argv, Options& options);

}  // namespace sim::simctl
