#pragma once

#include <CLI/CLI.hpp>

#include <string>
#include <vector>

#include "client/simctl/commands.h"

namespace sim::simctl {

/// An unset variable in a script must not select the default.
inline std::string not_empty(const std::string& value) { return value.empty() ? "its value is empty" : ""; }

/// Adds commands to the command line.
class CommandBuilder {
 public:
  explicit CommandBuilder(Options& options) : options_(options) {}

  /// Once the line is parsed. Null if it names no command.
  [[nodiscard]] Command chosen() const { return chosen_; }

  void add_common_options(CLI::App& app) const {
    app.add_option("--server", options_.server,
                   "unix:PATH, HOST:PORT or local (default: $SIMCTL_SERVER, else the last login, else local)")
        ->type_name("ADDRESS")
        ->check(not_empty);
    app.add_flag("--json")->description("Print one JSON value, errors included");
  }

  /// Without a command, it is a group of others.
  CLI::App& add(CLI::App& parent, const std::string& name, Command command, const std::string& purpose,
                const std::vector<std::string>& examples) {
    CLI::App& app = *parent.add_subcommand(name, purpose);
    app.group("Commands");
    std::string footer = "Examples:";
    for (const std::string& example : examples) footer += "\n  simctl " + example;
    app.footer(footer);
    if (command == nullptr) app.require_subcommand(0, 1);
    if (command != nullptr) app.callback([this, command] { chosen_ = command; });
    add_common_options(app);
    return app;
  }

 private:
  Options& options_;
  Command chosen_ = nullptr;
};

void add_render_command(CommandBuilder& builder, CLI::App& root, Options& options);

/// The commands for a new user: examples and completion.
void add_starting_commands(CommandBuilder& builder, CLI::App& root, Options& options);

/// The commands for other hosts' workers, and for Slurm.
void add_cluster_commands(CommandBuilder& builder, CLI::App& root, Options& options);

/// The commands for teachers and students.
void add_contest_commands(CommandBuilder& builder, CLI::App& root, Options& options);

}  // namespace sim::simctl
