#pragma once

// Man pages, made from what a program's --help says.

#include <CLI/CLI.hpp>

#include <string>
#include <vector>

namespace sim::cli {

/// Adds the hidden option `--manual DIR`, which writes a page for the program and for each of its commands, and ends
/// the parsing as --help does.
void add_manual_option(CLI::App& program);

/// Those that --help lists.
std::vector<const CLI::App*> commands_of(const CLI::App& app);
std::vector<const CLI::Option*> options_of(const CLI::App& app);

/// "DIR", or a positional argument's own name. Empty for a flag.
std::string value_name(const CLI::Option& option);

}  // namespace sim::cli
