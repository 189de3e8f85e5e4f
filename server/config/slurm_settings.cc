#include "server/config/slurm_settings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "kernels/core/parse_number.h"
#include "kernels/core/text.h"
#include "proto/spec/resources.h"
#include "server/config/ranged.h"

namespace sim {
namespace {

constexpr std::string_view kDirective = "#SBATCH";
constexpr double kMostMinutes = 365 * 24 * 60;

struct KeptFlag {
  std::string_view name;
  std::string_view letter;
  const char* advice;
};

constexpr const char* kOneJob =
    "an allocation is one job, with the nodes that its ranks need; use most_allocations and most_nodes";
constexpr const char* kDaemonsOwn = "the daemon decides that";
constexpr std::array<KeptFlag, 17> kKeptFlags = {{
    {"--account", "-A", "use the field `account`"},
    {"--array", "-a", kOneJob},
    {"--clusters", "-M", "set SLURM_CLUSTERS for the daemon, so that squeue and scancel follow"},
    {"--cpus-per-task", "-c", "use the field `cpus`"},
    {"--gpus", "-G", "use the field `gpus`"},
    {"--gpus-per-node", "", "use the field `gpus`"},
    {"--gpus-per-task", "", "use the field `gpus`"},
    {"--gres", "", "give it as a flag of its own, and GPUs in the fields `gpus` and `gpu_type`"},
    {"--job-name", "-J", kDaemonsOwn},
    {"--nodes", "-N", kOneJob},
    {"--partition", "-p", "use the field `partition`"},
    {"--requeue", "", kDaemonsOwn},
    {"--signal", "", "the worker is warned `stop_seconds` before the time limit"},
    {"--test-only", "", kDaemonsOwn},
    {"--time", "-t", "use the field `time`"},
    {"--wait", "-W", kDaemonsOwn},
    {"--wrap", "", "use the field `command`"},
}};

bool gives_flag(std::string_view word, const KeptFlag& flag) {
  if (!flag.letter.empty() && word.starts_with(flag.letter)) return true;
  return word.starts_with(flag.name) && (word.size() == flag.name.size() || word.at(flag.name.size()) == '=');
}

// sbatch takes one list of them, which must have the GPUs too.
std::optional<std::string> resources_in(const std::string& flag) {
  constexpr std::string_view kName = "--gres";
  if (!flag.starts_with(kName) || flag.find_first_of("= ") != kName.size()) return std::nullopt;
  std::string list = trim(flag.substr(kName.size() + 1));
  const bool has_gpus =
      ("," + list + ",").find(",gpu:") != std::string::npos || ("," + list + ",").find(",gpu,") != std::string::npos;
  return has_gpus || list.find(' ') != std::string::npos ? std::nullopt : std::optional(std::move(list));
}

void add_flag(const std::string& given, SlurmSettings& section) {
  std::string flag = trim(given);
  if (flag.starts_with(kDirective)) flag = trim(flag.substr(kDirective.size()));
  if (!flag.starts_with('-') || printable(flag) != flag)
    refuse(R"(slurm.flag: {} is not one line of sbatch's options, such as "--mem=64G")", quote(given));
  if (std::optional<std::string> resources = resources_in(flag)) {
    section.resources.push_back(std::move(*resources));
    return;
  }
  std::istringstream words(flag);
  for (std::string word; words >> word;) {
    for (const KeptFlag& kept : kKeptFlags) {
      if (gives_flag(word, kept)) refuse("slurm.flag: leave out {}: {}", quote(word), kept.advice);
    }
  }
  section.flags.push_back(std::move(flag));
}

std::string read_shell_text(const std::string& given) {
  std::string text = trim(given);
  std::erase(text, '\r');
  if (text.find('\0') != std::string::npos) refuse("slurm: a script cannot hold a zero byte");
  if (("\n" + text).find("\n" + std::string(kDirective)) != std::string::npos)
    refuse("slurm: Slurm would ignore the #SBATCH in {}; make it a `flag`", quote(text));
  return text;
}

std::vector<std::string> read_prologue(const config::v1::Slurm& given) {
  std::vector<std::string> commands(given.prologue_size());
  std::ranges::transform(given.prologue(), commands.begin(), read_shell_text);
  return commands;
}

std::string read_slurm_name(const char* field, const std::string& given) {
  std::string name = trim(given);
  if (printable(name) != name || name.find(' ') != std::string::npos)
    refuse("{}: {} is not one word", field, quote(given));
  return name;
}

// Slurm counts whole minutes.
int read_minutes(const std::string& given) {
  const std::string text = trim(given);
  const std::size_t dash = text.find('-');
  const auto number = [&](const std::string& part) -> double {
    if (const auto value = parse_number<unsigned>(part)) return *value;
    refuse(R"(slurm.time: {} is not a time as Slurm takes it, such as "30", "4:00:00" or "2-00:00:00")", quote(given));
  };
  std::vector<double> parts;
  std::istringstream clock(text.substr(dash + 1) + ":");
  for (std::string part; std::getline(clock, part, ':');) parts.push_back(number(parts.size() < 3 ? part : ""));
  if (dash == std::string::npos && parts.size() == 2)
    refuse(R"(slurm.time: Slurm reads "{0}" as minutes and seconds; write "{0}:00" for hours, or "0:{0}")", text);
  if (dash == std::string::npos && parts.size() == 1) parts.insert(parts.begin(), 0);
  parts.resize(3);
  const double hours = parts[0] + (dash == std::string::npos ? 0 : 24 * number(text.substr(0, dash)));
  const double minutes = std::ceil(60 * hours + parts[1] + parts[2] / 60);
  if (minutes < 1 || minutes > kMostMinutes) refuse("slurm.time: {} is not from a minute to a year", quote(given));
  return static_cast<int>(minutes);
}

SlurmSettings read_section(const config::v1::Slurm& given) {
  const int gpus = ranged("slurm.gpus", given.has_gpus(), given.gpus(), 0, 64).value_or(1);
  if (gpus == 0 && !given.gpu_type().empty()) refuse("slurm.gpu_type: the section has no GPUs");
  const int most_allocations =
      ranged("slurm.most_allocations", given.has_most_allocations(), given.most_allocations(), 1, 1000).value_or(4);
  const auto seconds = [](const char* field, bool is_given, double value, double otherwise) {
    return ranged(field, is_given, value, 0.1, 1e6).value_or(otherwise);
  };
  return {
      .partition = read_slurm_name("slurm.partition", given.partition()),
      .account = read_slurm_name("slurm.account", given.account()),
      .gpus = gpus,
      .gpu_type = read_slurm_name("slurm.gpu_type", given.gpu_type()),
      .cpus = ranged("slurm.cpus", given.has_cpus(), given.cpus(), 1, 4096),
      .minutes = given.time().empty() ? 60 : read_minutes(given.time()),
      .flags = {},
      .resources = {},
      .prologue = read_prologue(given),
      .command = read_shell_text(given.command()),
      .most_allocations = most_allocations,
      .most_nodes = ranged("slurm.most_nodes", given.has_most_nodes(), given.most_nodes(), 1, spec::kMaxRanks)
                        .value_or(most_allocations),
      .idle_seconds = seconds("slurm.idle_seconds", given.has_idle_seconds(), given.idle_seconds(), 60),
      .poll_seconds = seconds("slurm.poll_seconds", given.has_poll_seconds(), given.poll_seconds(), kUsualPollSeconds),
      .retry_seconds = seconds("slurm.retry_seconds", given.has_retry_seconds(), given.retry_seconds(), 10),
      .command_seconds =
          seconds("slurm.command_seconds", given.has_command_seconds(), given.command_seconds(), kUsualCommandSeconds),
      .compute_capability =
          ranged("slurm.compute_capability", given.has_compute_capability(), given.compute_capability(), 75, 999)
              .value_or(75)};
}

}  // namespace

std::vector<SlurmSettings> read_slurm_sections(const config::v1::Config& config) {
  std::vector<SlurmSettings> sections;
  for (const config::v1::Slurm& given : config.slurm()) {
    SlurmSettings section = read_section(given);
    for (const std::string& flag : given.flag()) add_flag(flag, section);
    if (std::ranges::any_of(sections, [&](const auto& other) { return (other.gpus > 0) == (section.gpus > 0); }))
      refuse("slurm: give at most one section with GPUs, and one with `gpus: 0`");
    sections.push_back(std::move(section));
  }
  return sections;
}

}  // namespace sim
