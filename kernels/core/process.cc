#include "kernels/core/process.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <thread>

#include "kernels/core/fail.h"
#include "kernels/core/stopwatch.h"

namespace sim {
namespace {

// Runs on the parent's memory, so it makes only system calls. Returns only on failure, with errno set.
void become(char* const* arguments, const std::map<int, Descriptor>& descriptors, int last_kept, int parting_signal) {
  for (const auto& [theirs, ours] : descriptors) {
    if (::dup2(ours.get(), theirs) < 0) return;
  }
  if (!descriptors.contains(STDIN_FILENO)) {
    ::close(STDIN_FILENO);
    if (::open("/dev/null", O_RDONLY) < 0) return;
  }
  if (::chdir("/") != 0 || ::setsid() < 0 || !close_from(last_kept + 1)) return;
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  if (parting_signal != 0 && ::prctl(PR_SET_PDEATHSIG, parting_signal) != 0) return;
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  ::execv(arguments[0], arguments);
}

// posix_spawn can change folder and close the other descriptors only from glibc 2.34, and fork would copy the page
// tables of a worker's arrays.
pid_t start(char* const* arguments, const std::map<int, Descriptor>& descriptors, int last_kept, int parting_signal,
            volatile int& failure) {
  const pid_t child = ::vfork();  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) become(arguments, descriptors, last_kept, parting_signal);
  if (child <= 0) failure = errno;
  if (child == 0) ::_exit(EXIT_FAILURE);
  return child;
}

}  // namespace

fs::path program_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

fs::path share_folder() { return program_folder().parent_path() / "share"; }

std::pair<Descriptor, Descriptor> socket_pair(int type) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_with_errno("socketpair");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

fs::path find_program(const char* name, const std::vector<std::string>& search_paths) {
  std::istringstream folders(fmt::to_string(fmt::join(search_paths, ":")));
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path program = fs::path(folder) / name;
    if (program.is_absolute() && ::access(program.c_str(), X_OK) == 0) return fs::canonical(program);
  }
  return {};
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets one once threads run
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  if (::gethostname(name.data(), HOST_NAME_MAX) != 0) fail_with_errno("gethostname");
  return name.data();
}

std::string user_name() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16'384> texts{};
  ::getpwuid_r(::getuid(), &entry, texts.data(), texts.size(), &found);
  return found == nullptr ? std::to_string(::getuid()) : entry.pw_name;
}

void allow_many_open_files() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

pid_t spawn(const std::vector<std::string>& command, const std::map<int, int>& descriptors, int parting_signal) {
  std::vector<std::string> words = command;
  std::vector<char*> arguments(words.size() + 1, nullptr);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  const int last_kept = std::max(STDERR_FILENO, descriptors.empty() ? 0 : descriptors.rbegin()->first);
  std::map<int, Descriptor> copies;  // beyond the child's numbers, so that none is overwritten before its turn
  for (const auto& [theirs, ours] : descriptors) {
    const int copy = ::fcntl(ours, F_DUPFD_CLOEXEC, last_kept + 1);
    if (copy < 0) fail_with_errno("dup");
    copies[theirs] = Descriptor(copy);
  }
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);  // or a handler of ours could run in the child, on our memory
  volatile int failure = 0;
  const pid_t child = start(arguments.data(), copies, last_kept, parting_signal, failure);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (failure != 0) {
    if (child > 0) ::waitpid(child, nullptr, 0);
    errno = failure;
    fail_with_errno(command.at(0));
  }
  return child;
}

std::optional<int> await_exit(pid_t child, double seconds) {
  for (const Stopwatch waiting; true; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    if (int status = 0; ::waitpid(child, &status, WNOHANG) == child) return status;
    if (waiting.seconds() >= seconds) return std::nullopt;
  }
}

std::string describe_exit(int wait_status) {
  if (WIFSIGNALED(wait_status)) return fmt::format("was killed by signal {}", WTERMSIG(wait_status));
  return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
}

}  // namespace sim
