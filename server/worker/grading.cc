#include "server/worker/grading.h"

#include "kernels/core/fail.h"
#include "kernels/core/pulse.h"
#include "kernels/core/stopwatch.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"
#include "server/judge/desk.h"

namespace sim {
namespace {

void do_stage(const judge::Desk& desk, worker::v1::ReportOutcomeRequest& outcome) {
  switch (desk.lease.grading().stage()) {
    case v1::Grading::PREPARE: judge::prepare_problem(desk, outcome); return;
    case v1::Grading::BUILD: judge::build_entry(desk, outcome); return;
    default:
      if (!desk.gpu_ids.empty()) leave_gpu();
      judge::run_entry(desk, outcome);
  }
}

}  // namespace

std::optional<worker::v1::ReportOutcomeRequest> run_grading(const DaemonLink& daemon, Heartbeat& heartbeat,
                                                            const DeviceInfo& device,
                                                            const worker::v1::LeaseResponse& lease) {
  const Stopwatch running;
  judge::Desk desk{
      .lease = lease,
      .gpu_ids = {},
      .open = [&](const std::string& owner, const StoredArray& array) { return daemon.arrays().of(owner).open(array); },
      .upload = [&](ArraySource& source) { return daemon.arrays().upload(source); },
      .tend =
          [&, limit = lease.problem().time_limit_seconds()] {
            show_life();
            if (heartbeat.told_to_stop() || asked_to_end()) fail(Reason::kCancelled, "cancelled");
            if (limit > 0 && running.seconds() > limit)
              fail(Reason::kTimeLimit, "it reached its time limit of {}", format_duration(limit));
          },
      .report = [&](const v1::Progress& progress) { heartbeat.set_progress(progress); }};
  if (device.kind == DeviceKind::kGpu) desk.gpu_ids.push_back(device.id);
  if (!lease.partner_id().empty()) desk.gpu_ids.push_back(lease.partner_id());

  worker::v1::ReportOutcomeRequest outcome;
  try {
    do_stage(desk, outcome);
    outcome.mutable_progress()->set_fraction_done(1);
  } catch (const std::exception& exception) {
    if (asked_to_end()) return std::nullopt;
    outcome.Clear();
    *outcome.mutable_error() = spec::to_message(as_error(exception));
  }
  *outcome.mutable_attempt() = lease.attempt();
  outcome.mutable_timings()->set_compute_seconds(running.seconds());
  return outcome;
}

}  // namespace sim
