#include "client/simctl/verification.h"

#include <limits>

#include "client/result_files.h"
#include "client/simctl/comparison.h"
#include "client/simctl/progress_view.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/job_results.h"
#include "proto/spec/messages.h"
#include "proto/spec/spec.h"

namespace sim::simctl {
namespace {

constexpr std::int64_t kDumps = 10;

v1::Problem twin_of(v1::Problem problem) {
  problem.set_name(shorten(problem.name(), spec::kMaxNameBytes - 20) + " (verify)");
  problem.set_device(v1::Problem::CPU);
  problem.set_precision(v1::Problem::FLOAT64);
  problem.mutable_check()->set_skip(true);
  problem.clear_profile();
  problem.clear_resources();
  problem.clear_time_limit_seconds();
  problem.mutable_output()->clear_precision();
  problem.mutable_output()->set_keep_checkpoint(false);
  // A pair may change bins, and the forces of a perfect crystal are all rounding. Later ones are among the stages.
  if (problem.has_molecular_dynamics() && problem.output().fields().empty()) {
    for (const char* name : {"position", "velocity"}) problem.mutable_output()->add_fields(name);
  }
  return spec::without_result_arrays(std::move(problem));
}

FollowPlan::Addition verify(Session& session, const v1::Job& job, const std::string& twin_id, const fs::path& folder) {
  const client::Client& server = session.server();
  if ((job.snapshot_count() == 0 && job.fields().empty()) || job.state() == v1::Job::CANCELLED) {
    if (!spec::is_finished(server.get(twin_id))) std::ignore = server.cancel(twin_id);
    return {};
  }
  const std::string again = session.command(fmt::format("compare {} {}", job.id(), twin_id));
  session.set_parting_advice(fmt::format("job {} goes on: when it ends, run {}", twin_id, again));
  ProgressView view(session.console(), /*show_progress=*/true);
  const v1::Job twin = await_job(server, twin_id, view);
  session.console().set_status_line("Comparing");
  try {
    Comparison comparison(session, job.id(), twin_id);
    if (fs::is_directory(folder)) comparison.plot(folder / client::kVerificationFile);
    nlohmann::json json = comparison.json();
    json["reference_job"] = twin_id;
    const Exit failure = comparison.verdict() == v1::Job::MISMATCH ? Exit::kMismatch : Exit::kJobFailed;
    return {"verification", json.dump(),
            fmt::format("Against the CPU in float64, job {}:\n{}", twin_id, comparison.text()),
            comparison.verdict() == v1::Job::PASSED ? Exit::kDone : failure};
  } catch (const Error& error) {
    if (exit_for(error.reason()) != Exit::kBadInput) throw;
    const std::string why =
        twin.has_error() ? fmt::format("job {} failed: {}", twin_id, twin.error().message()) : error.what();
    return {"verification",
            nlohmann::json{{"verdict", "UNCHECKED"}, {"reference_job", twin_id}, {"message", as_utf8(why)}}.dump(),
            "Not verified: " + printable(why) + "\n", Exit::kJobFailed};
  }
}

}  // namespace

void prepare_to_verify(v1::Problem& problem) {
  if (problem.device() != v1::Problem::CPU) problem.set_device(v1::Problem::GPU);
  const spec::Spec spec = spec::interpret(problem);
  if (problem.device() == v1::Problem::CPU && spec.precision == Precision::kFloat64 && spec.ranks == 1)
    refuse("--verify: on the CPU in float64, it would be compared with itself; use a GPU, or --set precision=FLOAT32");
  if (problem.output().dump_every() > 0) return;
  // Iterations and adaptive steps take their own way on each device, so only their start and their end can be compared.
  const std::int64_t steps = spec.known_steps();
  problem.mutable_output()->set_dump_every(steps > 0 ? static_cast<int>(std::max<std::int64_t>(steps / kDumps, 1))
                                                     : std::numeric_limits<int>::max());
}

FollowPlan::Sequel start_verification(Session& session, const v1::Job& job) {
  std::string twin_id;
  try {
    twin_id = session.server().submit(twin_of(job.problem()), job.priority()).id();
  } catch (const Error& error) {
    if (error.reason() != Reason::kUnreachable && !spec::is_finished(session.server().get(job.id())))
      std::ignore = session.server().cancel(job.id());
    fail(error.reason(), "--verify: the job for the CPU in float64 was refused: {}", error.what());
  }
  session.console().note(fmt::format("Submitted job {}, the same on the CPU in float64", twin_id));
  return {[&session, twin_id](const v1::Job& ended, const fs::path& folder) {
            return verify(session, ended, twin_id, folder);
          },
          fmt::format("; so does job {}, its twin on the CPU", twin_id)};
}

}  // namespace sim::simctl
