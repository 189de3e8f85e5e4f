#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "client/overrides.h"
#include "client/simctl/commands.h"
#include "client/simctl/follow.h"
#include "client/simctl/loaded_problems.h"
#include "client/simctl/progress_view.h"
#include "client/simctl/speed_reports.h"
#include "kernels/core/fail.h"
#include "proto/spec/messages.h"
#include "proto/spec/text_format.h"

namespace sim::simctl {
namespace {

// Enough to time, and soon over.
constexpr std::int64_t kUpdatesToRun = 50'000'000'000;
constexpr std::int64_t kFewestSteps = 64;
constexpr std::int64_t kMostSteps = 40'000;

constexpr const char* kAdvection = R"txt(
  name: "advection" grid {{ cells: [{0}, {0}] spacing: [1, 1] }} time {{ step: 1 steps: 40000 }}
  advection {{ ink {{ formula: "uniform()" }} u {{ formula: "0.5*sin(y/100)" }} v {{ formula: "0.5*sin(x/100)" }} }})txt";
constexpr const char* kPhaseField = R"txt(
  name: "phase field" grid {{ cells: [{0}, {0}] spacing: [1, 1] periodic: [true, true] }} time {{ step: 0.1 steps: 40000 }}
  phase_field {{
    free_energy: "5 * (c-0.3)^2 * (0.7-c)^2"
    field {{ name: "c" conserved: true mobility {{ constant: 5 }} kappa {{ constant: 2 }} initial {{ formula: "0.45 + 0.1*uniform()" }} }}
  }})txt";
constexpr const char* kPoisson = R"txt(
  name: "multigrid" grid {{ cells: [{0}, {0}] spacing: [1, 1] }}
  poisson {{ source {{ formula: "uniform() - 0.5" }} boundary {{ on: "x_low" value {{ constant: 0 }} }}
            method: MULTIGRID tolerance: 1e-10 }})txt";

std::vector<v1::Problem> common_problems(const Options& options) {
  std::vector<v1::Problem> problems;
  for (const char* text : {kAdvection, kPhaseField, kPoisson}) {
    for (const int side : {1024, 4096}) {
      v1::Problem problem;
      spec::parse_text_format(fmt::format(fmt::runtime(text), side), problem);
      problems.push_back(with_overrides(std::move(problem), options));
    }
  }
  return problems;
}

std::vector<v1::Problem> problems_of_file(Session& session) {
  LoadedProblems loaded(session.options(), [](const std::string& /*id*/) { return std::vector<v1::Job>(); });
  loaded.files().read_digests();
  loaded.files().upload(session.server().arrays());
  std::vector<v1::Problem> problems;
  for (const auto& member : loaded.group().members()) problems.push_back(member.problem());
  return problems;
}

// Only its first steps, with no output.
v1::Problem for_tuning(v1::Problem problem) {
  problem.set_tuning(v1::Problem::ALWAYS);
  problem.set_device(v1::Problem::GPU);
  problem.mutable_check()->set_skip(true);
  problem.clear_output();
  problem.clear_profile();
  if (problem.has_molecular_dynamics()) problem.mutable_molecular_dynamics()->clear_rdf();
  const spec::Spec spec = spec::interpret(problem);
  const std::int64_t steps = std::clamp(kUpdatesToRun / spec.cell_count(), kFewestSteps, kMostSteps);
  if (problem.time().has_tolerance() || spec.known_steps() > steps) {
    problem.mutable_time()->clear_tolerance();
    problem.mutable_time()->clear_longest_step();
    problem.mutable_time()->set_steps(static_cast<int>(steps));
  }
  if (problem.has_mesh() && !problem.has_time())
    client::apply_override(problem, fmt::format("{}.max_iterations={}", spec::kind_of(problem), steps));
  return problem;
}

v1::Job run_and_delete(Session& session, const v1::Problem& problem) {
  const client::Client& server = session.server();
  const v1::Job job = server.submit(problem);
  session.set_parting_advice(parting_advice(session, job, ""));
  const std::string cells = problem.has_grid() ? fmt::to_string(fmt::join(problem.grid().cells(), " x "))
                                               : std::to_string(spec::interpret(problem).cell_count());
  session.console().note(fmt::format("Tuning {} on {} cells, as job {}", job.name(), cells, job.id()));
  ProgressView view(session.console(), /*show_progress=*/false);
  v1::Job ended = await_job(server, job.id(), view);
  session.set_parting_advice("");
  server.remove(job.id());
  if (ended.state() == v1::Job::CANCELLED) fail(Reason::kCancelled, "job {} was cancelled", job.id());
  const bool tuned = std::ranges::any_of(ended.kernels(), [](const auto& choice) { return choice.trials_size() > 0; });
  if (ended.has_error() && !tuned) throw spec::from_message(ended.error());
  if (!tuned) session.console().note("Note: its kernels have no variants to choose from");
  return ended;
}

}  // namespace

Exit tune(Session& session) {
  if (session.options().file.empty() && !session.options().sweeps.empty()) refuse("--sweep needs a FILE");
  nlohmann::json kernels = nlohmann::json::array();
  std::string text;
  for (const v1::Problem& problem :
       session.options().file.empty() ? common_problems(session.options()) : problems_of_file(session)) {
    const v1::Job job = run_and_delete(session, for_tuning(problem));
    for (const v1::KernelChoice& choice : job.kernels())
      kernels.push_back(nlohmann::json::parse(spec::to_json(choice)));
    text += describe_tuning(job);
  }
  session.console().result(nlohmann::json{{"kernels", kernels}}.dump(1), text);
  return Exit::kDone;
}

}  // namespace sim::simctl
