#include "client/simfiles_call.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "client/programs.h"
#include "kernels/core/fail.h"
#include "kernels/core/process.h"

namespace sim::client {

SimfilesCall::SimfilesCall(std::vector<std::string> words, std::map<int, int> descriptors) {
  const fs::path program = installed_program("simfiles");
  if (program.empty()) fail(Reason::kFileError, "its format needs the program simfiles, which is not on the PATH");
  words.insert(words.begin(), program);
  descriptors[kReportDescriptor] = report_.get();
  process_ = spawn(words, descriptors, SIGKILL);
}

SimfilesCall::~SimfilesCall() {
  if (process_ == 0) return;
  ::kill(process_, SIGKILL);
  ::waitpid(process_, nullptr, 0);
}

void SimfilesCall::finish() {
  int status = 0;
  const pid_t process = std::exchange(process_, 0);
  if (TEMP_FAILURE_RETRY(::waitpid(process, &status, 0)) < 0) fail_with_errno("simfiles");
  if (status == 0) return;
  const std::string report = read_file(path_of(report_), 1 << 20);
  if (const std::size_t space = report.find(' '); space != std::string::npos)
    throw Error(reason_named(report.substr(0, space)), report.substr(space + 1));
  fail(Reason::kFileError, "{}simfiles {}", WIFSIGNALED(status) ? "it may be damaged, as " : "", describe_exit(status));
}

}  // namespace sim::client
