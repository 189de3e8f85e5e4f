#include "server/judge/sandbox.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>

#include "kernels/core/process.h"
#include "proto/toolkit/wire.h"

namespace sim::judge {
namespace {

using sandbox::Breach;
using sandbox::Purpose;
using sandbox::Report;

constexpr int kOwnProgramDescriptor = 7;
constexpr int kDeviceQueryDescriptor = 8;
constexpr int kMillisecondsBetweenLooks = 20;
constexpr double kMostSecondsToStartOrStop = 60;
constexpr double kMostSecondsToLeave = 2;  // a cancelled worker has little more
constexpr std::size_t kRunExcerptBytes = 4096;
constexpr std::size_t kBuildExcerptBytes = 32768;
// So that a program which fills a file system is seen to be past its limit.
constexpr std::int64_t kSpareDiskBytes = 4 << 20;

std::pair<Descriptor, Descriptor> output_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0 || ::fcntl(ends[0], F_SETFL, O_NONBLOCK) != 0) fail_with_errno("pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// How many processes the kernel has killed for want of memory.
std::int64_t count_kills() {
  std::ifstream statistics("/proc/vmstat");
  std::int64_t count = 0;
  for (std::string name; statistics >> name >> count;) {
    if (name == "oom_kill") return count;
  }
  return 0;
}

std::vector<std::string> command_line(const View& view, const Program& program) {
  std::vector<std::string> words = {program_folder() / "simbox", "enter", view.bubblewrap};
  const auto add = [&](std::initializer_list<std::string> more) { words.insert(words.end(), more); };
  add({"--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--uid", "1000", "--gid", "1000", "--hostname",
       "judge"});
  add({"--as-pid-1", "--die-with-parent", "--new-session", "--clearenv", "--proc", "/proc", "--dev", "/dev"});
  add({"--setenv", "HOME", "/tmp", "--setenv", "LANG", "C.UTF-8"});
  if (program.order.purpose == Purpose::kRun)
    add({"--setenv", GPUCAPI_JUDGE_VARIABLE, std::to_string(sandbox::kJudgeDescriptor)});
  for (const char* folder : sandbox::kScratchFolders)
    add({"--size", std::to_string(program.order.limits.disk_bytes + kSpareDiskBytes), "--tmpfs", folder});
  words.insert(words.end(), view.options.begin(), view.options.end());
  add({"--perms", "0555", "--ro-bind-data", std::to_string(kOwnProgramDescriptor), sandbox::kOwnPath});
  if (program.compute_capability > 0 && !view.device_query.empty())
    add({"--perms", "0555", "--ro-bind-data", std::to_string(kDeviceQueryDescriptor), view.device_query});
  add({"--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp"});
  add({"--", sandbox::kOwnPath, "warden", program.command});
  return words;
}

std::string describe_status(int status) {
  if (!WIFSIGNALED(status)) return describe_exit(status);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps it by thread
  return fmt::format("{} ({})", describe_exit(status), ::strsignal(WTERMSIG(status)));
}

}  // namespace

Sandbox::Sandbox(const View& view, Program program, std::function<void()> tend)
    : program_(std::move(program)),
      tend_(std::move(tend)),
      kills_before_(count_kills()),
      excerpt_(program_.order.purpose == Purpose::kBuild ? kBuildExcerptBytes : kRunExcerptBytes) {
  Descriptor their_channel;
  Descriptor their_control;
  Descriptor their_output;
  std::tie(channel_, their_channel) = socket_pair(SOCK_SEQPACKET);
  std::tie(control_, their_control) = socket_pair(SOCK_SEQPACKET);
  std::tie(output_, their_output) = output_pipe();
  // Or the program could not open it again, as /dev/stdout.
  fs::permissions(path_of(their_output), fs::perms::others_write, fs::perm_options::add);
  write_all(control_.get(), std::as_bytes(std::span(&program_.order, 1)), "the sandbox's order");
  const Descriptor own_program(program_folder() / "simbox", O_RDONLY);
  const Descriptor device_query = memory_file(fmt::format("#!/bin/sh\nprintf {}\n", program_.compute_capability));
  const Descriptor nothing("/dev/null", O_RDWR);
  const auto or_nothing = [&](int descriptor) { return descriptor < 0 ? nothing.get() : descriptor; };
  pid_ = spawn(command_line(view, program_), {{STDOUT_FILENO, their_output.get()},
                                              {STDERR_FILENO, their_output.get()},
                                              {sandbox::kJudgeDescriptor, their_channel.get()},
                                              {sandbox::kControlDescriptor, their_control.get()},
                                              {sandbox::kTreeInDescriptor, or_nothing(program_.tree_in)},
                                              {sandbox::kTreeOutDescriptor, or_nothing(program_.tree_out)},
                                              {kOwnProgramDescriptor, own_program.get()},
                                              {kDeviceQueryDescriptor, device_query.get()}});
}

Sandbox::~Sandbox() {
  ::shutdown(control_.get(), SHUT_WR);
  if (await_exit(pid_, kMostSecondsToLeave)) return;
  ::kill(pid_, SIGKILL);
  await_exit(pid_, kMostSecondsToLeave);
}

bool Sandbox::await_request() {
  while (!ended_) {
    std::array<pollfd, 3> events{
        {{channel_.get(), POLLIN, 0}, {control_.get(), POLLIN, 0}, {output_.get(), POLLIN, 0}}};
    ::poll(events.data(), events.size(), kMillisecondsBetweenLooks);
    if (started_ && events[0].revents != 0) return true;
    if (events[2].revents != 0) read_output();
    if (events[1].revents != 0) read_report();
    if (!ended_) enforce_time();
    tend_();
  }
  return false;
}

Ending Sandbox::finish() {
  close_channel();
  await_request();
  while (read_output()) continue;
  const Report report = ended_.value_or(Report());
  const Breach breach = report.breach != Breach::kNone ? report.breach : stopped_for_.value_or(Breach::kNone);
  if (breach == Breach::kNone && report.wait_status != 0 && count_kills() > kills_before_)
    fail(Reason::kJudgeFault, "the server's host ran out of memory, while the program was within its limit");
  std::string complaint =
      breach == Breach::kBadTree ? "cannot be used: " + as_utf8(report.text.data()) : complain(breach);
  if (complaint.empty() && report.wait_status != 0) complaint = describe_status(report.wait_status);
  return {breach, report.wait_status, excerpt_.text(), complaint};
}

// Returns whether there was any.
bool Sandbox::read_output() {
  std::array<char, 65536> piece{};
  const ssize_t count = output_.get() < 0 ? 0 : ::read(output_.get(), piece.data(), piece.size());
  if (count == 0) output_ = Descriptor();
  if (count <= 0) return false;
  excerpt_.add({piece.data(), static_cast<std::size_t>(count)});
  if (excerpt_.total_bytes() > program_.output_bytes) stop(Breach::kOutput);
  return true;
}

// Until the program has started, the output is bubblewrap's; after that, it must not get into a fault's message.
void Sandbox::read_report() {
  Report report;
  const bool whole = ::recv(control_.get(), &report, sizeof report, 0) == sizeof report;
  if (whole && report.kind == Report::Kind::kStarted) {
    started_ = true;
    clock_.restart();
  } else if (whole && report.kind == Report::Kind::kEnded && started_) {
    ended_ = report;
  } else if (started_) {
    fail(Reason::kJudgeFault, "the sandbox ended early{}{}", whole ? ": " : "", as_utf8(report.text.data()));
  } else {
    while (read_output()) continue;
    const std::string cause = trim(excerpt_.text() + as_utf8(report.text.data()));
    fail(Reason::kJudgeFault, "the sandbox cannot start: {}", cause.empty() ? "bwrap ended without a word" : cause);
  }
}

void Sandbox::stop(Breach breach) {
  if (stopped_for_) return;
  stopped_for_ = breach;
  clock_.restart();
  ::shutdown(control_.get(), SHUT_WR);
}

void Sandbox::enforce_time() {
  if (started_ && !stopped_for_) {
    if (clock_.seconds() > program_.seconds) stop(Breach::kTime);
  } else if (clock_.seconds() > kMostSecondsToStartOrStop) {
    fail(Reason::kJudgeFault, "the sandbox did not {} within {:g} s", started_ ? "stop" : "start",
         kMostSecondsToStartOrStop);
  }
}

std::string Sandbox::complain(Breach breach) const {
  const sandbox::Limits& limits = program_.order.limits;
  switch (breach) {
    case Breach::kTime: return fmt::format("took more than {:g} s", stated_seconds_);
    case Breach::kOutput: return "printed more than " + format_size(program_.output_bytes);
    case Breach::kMemory: return fmt::format("used more than {} of memory", format_size(limits.memory_bytes));
    case Breach::kDisk: return fmt::format("had more than {} of files", format_size(limits.disk_bytes));
    case Breach::kProcesses: return fmt::format("had more than {} processes and threads", limits.processes);
    case Breach::kBadArchive: return "did not start, as the archive was refused; its log says why";
    default: return "";
  }
}

}  // namespace sim::judge
