#include "server/ranks/launcher.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <sstream>
#include <vector>

#include "kernels/core/fail.h"
#include "kernels/core/portable.h"
#include "kernels/core/process.h"
#include "kernels/core/text.h"
#include "server/ranks/last_words.h"

namespace sim {
namespace {

using Words = std::vector<std::string>;
using Setting = std::pair<const char*, const char*>;

constexpr double kSecondsToEnd = 2;  // within a worker's grace for a cancel
constexpr double kSecondsToExplain = 5;
constexpr std::int64_t kMostOutputRead = 1 << 20;
constexpr std::size_t kMostOutputQuoted = 600;

// As variables, which a site can override, and which other MPIs than Open MPI 4 and 5 ignore. Ranks may be root's, may
// outnumber the cores, bind themselves, and stay on this host, where looking for networks would only slow their start.
constexpr std::array<Setting, 11> kForMpirun = {{{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                                                 {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                                                 {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                                                 {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
                                                 {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                                                 {"PRTE_MCA_hwloc_default_binding_policy", "none"},
                                                 {"OMPI_MCA_ras", "^slurm"},
                                                 {"PRTE_MCA_ras", "^slurm"},
                                                 {"OMPI_MCA_plm_rsh_agent", "false"},
                                                 {"OMPI_MCA_pml", "ob1"},
                                                 {"OMPI_MCA_odls_base_sigkill_timeout", "0"}}};
constexpr std::array<Setting, 1> kForSrun = {{{"SLURM_MPI_TYPE", "pmix"}}};

const char* launcher_name(bool allocated) { return allocated ? "srun" : "mpirun"; }

fs::path rank_program() { return environment_variable("SIMRANK").value_or(program_folder() / "simrank"); }

bool is_on_path(const char* program) {
  return !find_program(program, {environment_variable("PATH").value_or("/bin:/usr/bin")}).empty();
}

Words options_for(const worker::v1::Launch& launch) {
  if (!launch.allocated()) return {"-n", std::to_string(launch.ranks())};
  // The step shares its nodes with the workers, and sees all their cores and GPUs.
  return {fmt::format("--nodes={}", launch.nodes()),
          fmt::format("--ntasks={}", launch.ranks()),
          fmt::format("--ntasks-per-node={}", divide_up(launch.ranks(), launch.nodes())),
          "--relative=0",
          "--distribution=block",
          "--overlap",
          "--overcommit",
          "--cpu-bind=none",
          "--export=ALL",
          "--kill-on-bad-exit"};
}

Words command_for(const worker::v1::Launch& launch, const std::string& socket) {
  Words words = {"/usr/bin/env"};
  for (const auto& [name, value] : launch.allocated() ? std::span<const Setting>(kForSrun) : kForMpirun) {
    if (!environment_variable(name)) words.push_back(fmt::format("{}={}", name, value));
  }
  words.emplace_back(launcher_name(launch.allocated()));
  for (const std::string& option : options_for(launch)) words.push_back(option);
  words.insert(words.end(), {rank_program().string(), "--worker", socket});
  return words;
}

// Its end, on one line, without the rules that Open MPI draws.
std::string excerpt_of(const std::string& output) {
  std::istringstream text(output);
  std::string line;
  for (std::string word; text >> word;) {
    if (!word.starts_with("---")) line += " " + word;
  }
  if (line.ends_with('.')) line.pop_back();  // as a sentence goes on after it
  if (line.size() > kMostOutputQuoted) line = " ..." + line.substr(line.size() - kMostOutputQuoted);
  return line.empty() ? "" : ", saying:" + printable(as_utf8(line));
}

}  // namespace

std::string why_no_mpi(bool allocated) {
  if (::access(rank_program().c_str(), X_OK) != 0)
    return fmt::format("there is no program {}, which is built only where MPI is found", rank_program().string());
  return is_on_path(launcher_name(allocated)) ? ""
                                              : fmt::format("{} is not on the worker's PATH", launcher_name(allocated));
}

Launcher::Launcher(const worker::v1::Launch& launch, const std::string& socket)
    : program_(launcher_name(launch.allocated())) {
  if (const std::string lack = why_no_mpi(launch.allocated()); !lack.empty())
    fail(Reason::kNoSuchDevice, "resources.ranks: several ranks need MPI, and {}", lack);
  pid_ = spawn(command_for(launch, socket), {{STDOUT_FILENO, output_.get()}, {STDERR_FILENO, output_.get()}}, SIGTERM);
}

bool Launcher::ends_within(double seconds) {
  if (!status_) status_ = await_exit(pid_, seconds);
  return status_.has_value();
}

Error Launcher::cause_of_loss() {
  const std::string how = ends_within(kSecondsToExplain) ? describe_exit(status_.value_or(0)) : "had to be stopped";
  end();
  const std::string output = InputFile(path_of(output_)).read_tail(kMostOutputRead);
  if (const std::optional<Error> own = last_words_in(output)) return {own->reason(), printable(as_utf8(own->what()))};
  return {Reason::kWorkerLost, fmt::format("a rank was lost: {} {}{}", program_, how, excerpt_of(output))};
}

// A launcher that is asked to end takes its ranks with it.
void Launcher::end() noexcept {
  for (const int signal : {SIGTERM, SIGKILL}) {
    if (ends_within(0)) return;
    ::kill(pid_, signal);
    static_cast<void>(ends_within(kSecondsToEnd));
  }
}

}  // namespace sim
