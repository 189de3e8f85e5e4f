#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/core/file.h"

namespace sim {

/// The folder of the running program, where its sibling programs are.
fs::path program_folder();

/// Beside that folder, in a build and in every kind of install.
fs::path share_folder();

/// Both ends of a new Unix socket of that type, which a child gets only if it is given them.
std::pair<Descriptor, Descriptor> socket_pair(int type);

/// Each of `search_paths` lists folders, as PATH does. Empty if it is in none of them.
fs::path find_program(const char* name, const std::vector<std::string>& search_paths);

/// The variable's value, unless it is unset or empty.
std::optional<std::string> environment_variable(const char* name);

std::string host_name();

/// This process's user, or the number of one who has no name.
std::string user_name();

/// Raises the limit, which is often 1024, as far as it may.
void allow_many_open_files();

/// Starts `command` in a session of its own and in the root folder, so that it pins no mount, with default signal
/// handling. `descriptors` maps the child's numbers to ours; beside them it inherits only standard output and error,
/// and has no input. It is sent any `parting_signal` when the calling thread ends.
pid_t spawn(const std::vector<std::string>& command, const std::map<int, int>& descriptors, int parting_signal = 0);

/// A child's status from waitpid, if it ends within that time.
std::optional<int> await_exit(pid_t child, double seconds);

/// "exited with status 1" or "was killed by signal 9", from waitpid's status.
std::string describe_exit(int wait_status);

}  // namespace sim
