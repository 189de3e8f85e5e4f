// The stages BUILD and RUN.

#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <thread>

#include "proto/spec/entries.h"
#include "proto/spec/messages.h"
#include "server/judge/desk.h"
#include "server/judge/timed_run.h"

namespace sim::judge {
namespace {

namespace api = worker::v1;
using sandbox::Purpose;

constexpr std::int64_t kMebibyte = 1 << 20;
constexpr std::int64_t kLeastBuildMemory = 4096 * kMebibyte;
constexpr std::int64_t kBuildOutputBytes = 16 * kMebibyte;
constexpr int kLeastBuildProcesses = 128;
constexpr double kProbeSeconds = 120;

std::int64_t from_mebibytes(double mebibytes) { return std::llround(mebibytes * kMebibyte); }

View view_for(const Desk& desk, const std::vector<std::string>& gpu_ids) {
  const api::JudgeTask& task = desk.lease.task();
  return survey_host({task.shown_paths().begin(), task.shown_paths().end()},
                     {task.hidden_paths().begin(), task.hidden_paths().end()}, gpu_ids);
}

int default_processes() { return 128 + 2 * static_cast<int>(std::thread::hardware_concurrency()); }

sandbox::Limits limits_for(const v1::Contest& contest, std::int64_t cells) {
  return {contest.has_memory_mebibytes() ? from_mebibytes(contest.memory_mebibytes()) : 2048 * kMebibyte + 32 * cells,
          from_mebibytes(contest.disk_mebibytes()),
          contest.has_processes() ? contest.processes() : default_processes()};
}

void probe(const Desk& desk, const View& view, const std::string& command, const char* failure) {
  const Program program{.order = {Purpose::kProbe, {kLeastBuildMemory, 64 * kMebibyte, default_processes()}},
                        .command = command,
                        .seconds = kProbeSeconds,
                        .output_bytes = kMebibyte};
  if (const Ending ending = Sandbox(view, program, desk.tend).finish(); !ending.complaint.empty())
    fail(Reason::kJudgeFault, "{}: {}", failure, ending.output.empty() ? ending.complaint : trim(ending.output));
}

void expect_gpus(const Desk& desk, const View& view) {
  if (desk.gpu_ids.empty()) return;
  probe(desk, view, fmt::format("exec {} open-gpus {}", sandbox::kOwnPath, desk.gpu_ids.size()),
        "CUDA does not work in the sandbox");
}

Descriptor fetch(const Desk& desk, const api::StoredFile& stored) {
  Descriptor file = memory_file();
  for_each_chunk(*desk.open(stored.owner(), spec::from_message(stored.array())),
                 [&](std::int64_t, std::span<const std::byte> bytes) { write_all(file.get(), bytes, "the entry"); });
  if (::ftruncate(file.get(), stored.bytes()) != 0) fail_with_errno("the entry");
  return file;
}

// A tar is a whole number of blocks, and so of floats.
class TarAsArray : public ArraySource {
 public:
  explicit TarAsArray(const fs::path& path)
      : ArraySource({Precision::kFloat32, {size_or_zero(path) / kTarBlockBytes, kTarBlockBytes / 4}}), file_(path) {}

  void read(std::int64_t offset, std::span<std::byte> out) override { file_.read(offset, out); }

 private:
  static constexpr std::int64_t kTarBlockBytes = 512;
  InputFile file_;
};

std::string build_command(const api::StoredEntry& entry) {
  std::string command = entry.build_command().empty() ? "make" : fmt::format("({}\n)", entry.build_command());
  if (!entry.command().empty()) return command;
  return command + " && { test -e main || { echo 'judge: the build made no program called main'; false; }; }";
}

std::string run_command(const std::string& given, int number) {
  const std::string word = std::to_string(number);
  if (given.empty()) return "exec ./main " + word;
  if (given.find("{}") == std::string::npos) return given + " " + word;
  std::string command = given;
  for (std::size_t at = 0; (at = command.find("{}", at)) != std::string::npos;) command.replace(at, 2, word);
  return command;
}

v1::ProblemResult& add_result(v1::Entry& grade, const v1::ContestProblem& problem, v1::Entry::Verdict verdict) {
  v1::ProblemResult& result = *grade.add_problems();
  result.set_number(problem.number());
  result.set_hidden(problem.hidden());
  result.set_verdict(verdict);
  return result;
}

v1::Entry& begin_grade(const api::JudgeTask& task, api::ReportOutcomeRequest& outcome, v1::Entry::Verdict verdict) {
  v1::Entry& grade = *outcome.mutable_grade();
  grade.set_verdict(verdict);
  grade.set_revision(task.contest().contest().revision());
  return grade;
}

class Runner {
 public:
  explicit Runner(const Desk& desk) : desk_(desk) { expect_gpus(desk_, view_); }

  void try_problem(const v1::ContestProblem& rules, v1::ProblemResult& result, int runs_before) const {
    const Trial trial{rules, task_.contest().problems().at(rules.key()),
                      [&](const StoredArray& array) { return desk_.open(contest_.teacher(), array); }};
    for (int repeat = 0; repeat < contest_.repeats() && result.verdict() == v1::Entry::ACCEPTED; ++repeat) {
      v1::Progress progress;
      progress.set_step(runs_before + repeat);
      progress.set_fraction_done(progress.step() / static_cast<double>(contest_.problem_size() * contest_.repeats()));
      desk_.report(progress);
      const Run run = run_once(trial);
      result.set_verdict(run.verdict);
      result.set_message(run.message);
      result.set_output(run.output);
      if (run.seconds) result.add_run_seconds(*run.seconds);
    }
    if (result.verdict() != v1::Entry::ACCEPTED) expect_gpus(desk_, view_);  // or the card may be to blame
    spec::summarise_times(result);
  }

 private:
  [[nodiscard]] Run run_once(const Trial& trial) const {
    const Descriptor tree(path_of(built_), O_RDONLY);
    const std::int64_t cells = std::int64_t{trial.rules.cells(0)} * trial.rules.cells(1);
    return time_program(view_,
                        {.order = {Purpose::kRun, limits_for(contest_, cells)},
                         .command = run_command(task_.entry().command(), trial.rules.number()),
                         .seconds = contest_.time_limit_seconds(),
                         .output_bytes = from_mebibytes(contest_.output_mebibytes()),
                         .tree_in = tree.get()},
                        trial, desk_.tend);
  }

  const Desk& desk_;
  const api::JudgeTask& task_ = desk_.lease.task();
  const v1::Contest& contest_ = task_.contest().contest();
  View view_ = view_for(desk_, desk_.gpu_ids);
  Descriptor built_ = fetch(desk_, task_.entry().built());
};

}  // namespace

void expect_sandbox(const Desk& desk, bool needs_nvcc) {
  probe(
      desk, view_for(desk, {}),
      fmt::format(
          R"(for tool in make cc c++ {}; do command -v $tool >/dev/null || {{ echo "it shows no $tool"; exit 1; }}; done)",
          needs_nvcc ? "nvcc" : ""),
      "the server's sandbox cannot build programs");
}

void build_entry(const Desk& desk, api::ReportOutcomeRequest& outcome) {
  const api::JudgeTask& task = desk.lease.task();
  const v1::Contest& contest = task.contest().contest();
  expect_sandbox(desk, task.compute_capability() > 0);
  const Descriptor source(path_of(fetch(desk, task.entry().source())), O_RDONLY);
  const Descriptor built = memory_file();
  sandbox::Limits limits = limits_for(contest, 0);
  limits.memory_bytes = std::max(limits.memory_bytes, kLeastBuildMemory);
  limits.processes = std::max(limits.processes, kLeastBuildProcesses);
  const Program program{.order = {Purpose::kBuild, limits},
                        .command = build_command(task.entry()),
                        .seconds = contest.build_seconds(),
                        .output_bytes = kBuildOutputBytes,
                        .tree_in = source.get(),
                        .tree_out = built.get(),
                        .compute_capability = task.compute_capability()};
  const Ending ending = Sandbox(view_for(desk, {}), program, desk.tend).finish();
  outcome.set_build_log(ending.output);
  if (ending.complaint.empty()) {
    TarAsArray tar(path_of(built));
    *outcome.mutable_built()->mutable_array() = spec::to_message(desk.upload(tar));
    outcome.mutable_built()->set_bytes(tar.info().bytes());
    return;
  }
  v1::Entry& grade = begin_grade(task, outcome, v1::Entry::COMPILE_ERROR);
  grade.set_message("the build " + ending.complaint);
  for (const v1::ContestProblem& problem : contest.problem()) add_result(grade, problem, v1::Entry::COMPILE_ERROR);
}

void run_entry(const Desk& desk, api::ReportOutcomeRequest& outcome) {
  const v1::Contest& contest = desk.lease.task().contest().contest();
  const Runner runner(desk);
  v1::Entry& grade = begin_grade(desk.lease.task(), outcome, v1::Entry::ACCEPTED);
  grade.set_gpus(static_cast<int>(desk.gpu_ids.size()));
  for (const v1::ContestProblem& problem : contest.problem()) {
    const int runs_before = grade.problems_size() * contest.repeats();
    v1::ProblemResult& result = add_result(grade, problem, v1::Entry::ACCEPTED);
    runner.try_problem(problem, result, runs_before);
    if (grade.verdict() == v1::Entry::ACCEPTED) grade.set_verdict(result.verdict());
  }
}

}  // namespace sim::judge
