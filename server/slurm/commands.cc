#include "server/slurm/commands.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <sstream>

#include "kernels/core/fail.h"
#include "kernels/core/parse_number.h"
#include "kernels/core/process.h"
#include "kernels/core/stopwatch.h"
#include "kernels/core/text.h"

namespace sim::slurm {
namespace {

constexpr std::int64_t kMostErrorBytes = 1000;

constexpr std::array<std::string_view, 11> kFinalStates = {"BOOT_FAIL", "CANCELLED", "COMPLETED", "COMPLETING",
                                                           "DEADLINE",  "FAILED",    "NODE_FAIL", "OUT_OF_MEMORY",
                                                           "PREEMPTED", "REVOKED",   "TIMEOUT"};

// A shell's settings that would hide jobs from the daemon, block it, or do harm on a node, as sbatch passes all on.
constexpr std::array<std::string_view, 7> kWithheldVariables = {
    "SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "SBATCH_ARRAY_INX=", "SLURM_TIME_FORMAT=", "CUDA_VISIBLE_DEVICES=",
    "SIMCTL_"};

std::vector<std::string> with_own_environment(const std::vector<std::string>& command) {
  std::vector<std::string> words = {"/usr/bin/env"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    if (std::ranges::any_of(kWithheldVariables, [&](std::string_view start) { return setting.starts_with(start); }))
      words.insert(words.end(), {"-u", std::string(setting.substr(0, setting.find('=')))});
  }
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

std::string text_of(const Descriptor& file, std::int64_t most_bytes = std::numeric_limits<std::int64_t>::max()) {
  return as_utf8(InputFile(path_of(file)).read_tail(most_bytes));
}

std::string run(const std::vector<std::string>& command, const Deadline& deadline, const std::string& input = "") {
  const Descriptor given = memory_file(input);
  const Descriptor output = memory_file();
  const Descriptor errors = memory_file();
  const pid_t child =
      spawn(with_own_environment(command),
            {{STDIN_FILENO, given.get()}, {STDOUT_FILENO, output.get()}, {STDERR_FILENO, errors.get()}});
  std::optional<int> status;
  for (const Stopwatch waiting; !status && waiting.seconds() < deadline.seconds && !deadline.stop.stop_requested();)
    status = await_exit(child, 0.05);
  if (status == 0) return text_of(output);
  if (!status) {
    ::kill(-child, SIGKILL);
    await_exit(child, 1);
  }
  const std::string said = trim(text_of(errors, kMostErrorBytes));
  fail(Reason::kUnreachable, "{} {}{}{}", command.front(),
       status ? describe_exit(*status) : fmt::format("did not end within {:g} s", deadline.seconds),
       said.empty() ? "" : ":\n", said);
}

bool is_job_id(std::string_view text) { return parse_number<std::uint32_t>(text).has_value(); }

}  // namespace

bool Listing::is_over() const { return std::ranges::count(kFinalStates, state) > 0; }

std::string submit(const std::vector<std::string>& options, const std::string& script, const Deadline& deadline) {
  std::vector<std::string> command = {"sbatch", "--parsable"};
  command.insert(command.end(), options.begin(), options.end());
  return read_job_id(run(command, deadline, script));
}

std::vector<Listing> list_jobs(const Deadline& deadline) {
  return read_listings(run({"squeue", "--noheader", "--all", "--states=all", fmt::format("--user={}", ::getuid()),
                            "--format=%j|%i|%T|%N|%S|%r|%k"},
                           deadline));
}

void cancel(const std::vector<std::string>& ids, const Deadline& deadline) {
  std::vector<std::string> command = {"scancel", "--quiet"};
  command.insert(command.end(), ids.begin(), ids.end());
  run(command, deadline);
}

std::string read_job_id(const std::string& output) {
  std::string id;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (std::string first = trim(line.substr(0, line.find(';'))); is_job_id(first)) id = std::move(first);
  }
  if (id.empty()) fail(Reason::kUnreachable, "sbatch printed no job id, but {}", quote(trim(output)));
  return id;
}

std::vector<Listing> read_listings(const std::string& output) {
  std::vector<Listing> listings;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    Listing job;
    std::istringstream columns(line);
    for (std::string* column : {&job.name, &job.id, &job.state, &job.node, &job.start, &job.reason}) {
      std::getline(columns, *column, '|');
      if (*column == "None" || *column == "N/A" || *column == "(null)") column->clear();
    }
    std::getline(columns, job.comment);
    if (is_job_id(job.id)) listings.push_back(std::move(job));
  }
  return listings;
}

}  // namespace sim::slurm
