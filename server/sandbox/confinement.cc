#include "server/sandbox/confinement.h"

#include <sched.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/utsname.h>

#include <cerrno>
#include <memory>
#include <sstream>

#include "kernels/core/fail.h"
#include "kernels/core/file.h"

namespace sim::sandbox {
namespace {

constexpr rlim_t kOpenFiles = 1024;
// So that a program which runs into the kernel's limit is seen to be past its own.
constexpr int kSpareProcesses = 8;

// Those that a solver has no use for, and that would reach past the sandbox or its limits. Keyrings outlive a run.
constexpr std::array kMissingCalls = {"add_key",
                                      "bpf",
                                      "clone3",
                                      "io_uring_setup",
                                      "keyctl",
                                      "mq_open",
                                      "msgget",
                                      "perf_event_open",
                                      "process_madvise",
                                      "ptrace",
                                      "semget",
                                      "process_vm_readv",
                                      "process_vm_writev",
                                      "setns",
                                      "request_key",
                                      "setpriority",
                                      "shmget",
                                      "syslog",
                                      "unshare",
                                      "userfaultfd"};

// With these, a program could starve the process that watches it.
constexpr std::array kCallsOnAProcess = {"prlimit64", "sched_setaffinity", "sched_setattr", "sched_setscheduler"};

class Filter {
 public:
  void deny(const char* call, int error, std::initializer_list<scmp_arg_cmp> when = {}) {
    expect(seccomp_rule_add_array(rules_.get(), SCMP_ACT_ERRNO(error), seccomp_syscall_resolve_name(call), when.size(),
                                  std::data(when)));
  }

  void load() { expect(seccomp_load(rules_.get())); }

 private:
  static void expect(int result) {
    if (result != 0) fail(Reason::kInternal, "seccomp: {}", std::generic_category().message(-result));
  }

  std::unique_ptr<void, decltype(&seccomp_release)> rules_{seccomp_init(SCMP_ACT_ALLOW), seccomp_release};
};

// The kernel ignores the upper half of an int.
scmp_arg_cmp first_is(int value) { return {0, SCMP_CMP_MASKED_EQ, 0xffff'ffff, static_cast<scmp_datum_t>(value)}; }

void filter_calls() {
  Filter filter;
  for (const char* call : kMissingCalls) filter.deny(call, ENOSYS);
  for (const char* call : kCallsOnAProcess) filter.deny(call, EPERM, {first_is(1)});
  // In a namespace of its own, it could mount file systems that nothing measures.
  filter.deny("clone", EPERM, {{0, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER}});
  filter.deny("prctl", EPERM, {first_is(PR_SET_DUMPABLE)});  // which would hide its open files
  // Some families, such as a virtual machine's link to its host, know no namespaces.
  filter.deny("socket", EAFNOSUPPORT, {{0, SCMP_CMP_GT, AF_NETLINK, 0}});
  filter.load();
}

void set_limit(__rlimit_resource resource, rlim_t most) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(most, limit.rlim_max);
  if (::setrlimit(resource, &limit) != 0) fail_with_errno("setrlimit");
}

// Before Linux 5.14, RLIMIT_NPROC counted all of the user's processes, the daemon's threads among them.
bool counts_processes_by_namespace() {
  utsname system{};
  ::uname(&system);
  std::pair<int, int> version;
  char dot = 0;
  std::istringstream(&system.release[0]) >> version.first >> dot >> version.second;
  return version >= std::pair(5, 14);
}

}  // namespace

// There is no limit on the address space, as CUDA reserves more of it than the host has memory.
void confine(const Limits& limits) {
  set_limit(RLIMIT_CORE, 1);  // unlike 0, this also keeps a dump from being piped to the host's collector
  set_limit(RLIMIT_NOFILE, kOpenFiles);
  set_limit(RLIMIT_RTPRIO, 0);
  if (counts_processes_by_namespace()) set_limit(RLIMIT_NPROC, limits.processes + kSpareProcesses);
  filter_calls();
}

}  // namespace sim::sandbox
