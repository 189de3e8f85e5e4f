#include "server/slurm/batch_script.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "kernels/core/process.h"
#include "kernels/core/text.h"

namespace sim::slurm {
namespace {

constexpr std::string_view kCommentMark = "simserve: ";
constexpr std::size_t kMostQuotedBytes = 100;
constexpr int kLeastMinutesForWarning = 5;  // Slurm may send it a minute early

// The daemon may share no file with the node, so what goes wrong there comes back as the job's comment. The worker
// takes the shell's place, to get Slurm's signals, and so is tried first, while the shell can still report.
constexpr const char* kScript = R"script(#!/bin/bash
{directives}
simserve_path=$PATH
simserve_log=$(mktemp) && exec 8>&1 9>&2 >"$simserve_log" 2>&1
simserve_pass_on() {{
  local PATH=$simserve_path
  exec 1>&8 2>&9 8>&- 9>&-
  cat "$simserve_log" >&2
  rm -f "$simserve_log"
}}
simserve_fail() {{
  {{ set +euxv; }} 2>/dev/null
  trap - EXIT
  local PATH=$simserve_path
  echo "$1"
  scontrol update JobId="$SLURM_JOB_ID" Comment="{mark}$(tail -c 700 "$simserve_log" | tr '\n' '\t')"
  simserve_pass_on
  exit 1
}}
trap 'simserve_fail "The prologue ended the script."' EXIT
export OMP_NUM_THREADS=${{SLURM_CPUS_ON_NODE:-1}}
{prologue}
{{ set +euxv; }} 2>/dev/null
export SIMWORKER_TOKEN={token}
(exec {worker} --check) || case $? in
  4) simserve_fail 'See that the nodes can dial the address in `advertise`.' ;;
  126 | 127) simserve_fail 'See that the nodes have the program in `slurm.command`.' ;;
  *) simserve_fail '' ;;
esac
trap - EXIT
simserve_pass_on
exec {worker}
)script";

}  // namespace

std::vector<std::string> BatchJob::options(int nodes) const {
  std::vector<std::string> words = {"--no-requeue", fmt::format("--nodes={}", nodes),
                                    fmt::format("--time={}", settings.minutes)};
  if (!settings.partition.empty()) words.push_back("--partition=" + settings.partition);
  if (!settings.account.empty()) words.push_back("--account=" + settings.account);
  if (settings.cpus) words.push_back(fmt::format("--cpus-per-task={}", *settings.cpus));
  std::vector<std::string> resources = settings.resources;
  if (settings.gpus > 0)
    resources.push_back(
        fmt::format("gpu:{}{}{}", settings.gpu_type, settings.gpu_type.empty() ? "" : ":", settings.gpus));
  if (!resources.empty()) words.push_back(fmt::format("--gres={}", fmt::join(resources, ",")));
  return words;
}

std::string BatchJob::script(const std::string& token) const {
  std::vector<std::string> flags = {"--output=/dev/null", "--chdir=/"};
  if (settings.minutes >= kLeastMinutesForWarning) {
    const double warning_seconds = std::clamp(stop_seconds, 1.0, std::min(15.0 * settings.minutes, 65'535.0));
    flags.push_back(fmt::format("--signal=B:TERM@{:.0f}", std::ceil(warning_seconds)));
  }
  flags.insert(flags.end(), settings.flags.begin(), settings.flags.end());  // the last of a kind holds
  std::string directives;
  for (const std::string& flag : flags) directives += "#SBATCH " + flag + "\n";
  std::string prologue;
  for (const std::string& command : settings.prologue) {
    prologue += fmt::format("eval {} || simserve_fail {}\n", shell_word(command),
                            shell_word("The prologue failed at: " + shorten(command, kMostQuotedBytes)));
  }
  const std::string worker =
      fmt::format(R"({} --server {} --name "$SLURMD_NODENAME" --gpus {} --cpu-workers {} --idle-exit {:g} )"
                  R"(--nodes "${{SLURM_JOB_NUM_NODES:-1}}")",
                  settings.command.empty() ? shell_word(program_folder() / "simworker") : settings.command,
                  shell_word(server), settings.gpus, runs_cpu_jobs ? 1 : 0, settings.idle_seconds);
  return fmt::format(fmt::runtime(kScript), fmt::arg("directives", directives), fmt::arg("mark", kCommentMark),
                     fmt::arg("prologue", prologue), fmt::arg("token", token), fmt::arg("worker", worker));
}

std::string errors_in(const std::string& comment) {
  if (!comment.starts_with(kCommentMark)) return "";
  std::string lines = comment.substr(kCommentMark.size());
  std::ranges::replace(lines, '\t', '\n');
  return trim(lines);
}

}  // namespace sim::slurm
