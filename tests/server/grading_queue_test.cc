#include <future>

#include "tests/support/queue_case.h"

namespace sim::testing {
namespace {

class GradingQueue : public Queue {
 protected:
  // gpu100 and gpu101 are of one model.
  void restart_with_twins() {
    worker::v1::DeviceList devices = devices_with({100, 101, 50});
    devices.mutable_devices(2)->set_name("gpu100");
    restart_on(devices);
  }

  std::string enter(int gpus) {
    v1::Job job;
    job.set_owner("ada");
    job.mutable_grading()->set_stage(v1::Grading::BUILD);
    job.mutable_grading()->set_contest("course");
    job.mutable_grading()->set_gpus(gpus);
    return queue_->submit(queue_->admit(job), "").id();
  }

  void build() {
    worker::v1::ReportOutcomeRequest outcome;
    *outcome.mutable_attempt() = queue_->lease("cpu", 0ms).attempt();
    outcome.mutable_built();
    queue_->finish(outcome, {});
  }

  // Returns the leases of both twins, one of which has the other for its partner.
  std::pair<worker::v1::LeaseResponse, worker::v1::LeaseResponse> lease_both() {
    auto other = std::async(std::launch::async, [&] { return queue_->lease("gpu101", 60s); });
    worker::v1::LeaseResponse first = queue_->lease("gpu100", 60s);
    return first.has_attempt() ? std::pair(first, other.get()) : std::pair(other.get(), first);
  }
};

TEST_F(GradingQueue, BuildsOnTheCpuAndThenRunsOnAGpuOverARestart) {
  const std::string id = enter(1);
  EXPECT_EQ(lease("gpu100"), "");
  build();
  restart({100, 200});
  EXPECT_EQ(lease("cpu"), "");
  const worker::v1::LeaseResponse run = queue_->lease("gpu100", 0ms);
  EXPECT_EQ(run.grading().stage(), v1::Grading::RUN);
  EXPECT_EQ(run.grading().entry_id(), id);
}

TEST_F(GradingQueue, GivesARunWhatTheServerHasAndSaysSo) {
  const std::string two = enter(2);
  build();
  EXPECT_EQ(lease("gpu100"), two);
  EXPECT_THAT(queue_->get(two).device_note(), mentions("using one GPU"));
  const std::string none = enter(0);
  build();
  EXPECT_EQ(lease("gpu200"), "");
  EXPECT_EQ(lease("cpu"), none);
  EXPECT_EQ(queue_->get(none).device_note(), "");
  finish(none, 2);
  restart({});
  EXPECT_EQ(lease("cpu"), two);
  EXPECT_THAT(queue_->get(two).device_note(), mentions("using the CPU"));
}

TEST_F(GradingQueue, HoldsAGpuForItsTwinAndLendsThatUntilTheRunEnds) {
  restart_with_twins();
  const std::string busy = submit(Problem::GPU, 1, "ada");
  EXPECT_EQ(lease("gpu101"), busy);
  const std::string pair = enter(2);
  build();
  const std::string small = submit(Problem::GPU, 1, "ada");
  const std::string later = submit(Problem::GPU, 1, "ada");
  EXPECT_EQ(lease("gpu100"), "");
  EXPECT_EQ(lease("gpu50"), small);
  EXPECT_THAT(queue_->get(pair).waiting_reason(), mentions("2 GPUs of one model", busy));

  finish(busy, 1);
  const auto [run, notice] = lease_both();
  EXPECT_EQ(run.attempt().job_id(), pair);
  EXPECT_TRUE(notice.leave_device());
  const std::string& lent = run.partner_id();
  EXPECT_EQ(lent, run.attempt().worker_id() == "gpu100" ? "gpu101" : "gpu100");
  EXPECT_EQ(std::ranges::count(queue_->status().workers(), pair, &v1::WorkerStatus::job_id), 2);
  replace_worker(lent);
  EXPECT_TRUE(queue_->lease(lent, 0ms).leave_device());
  EXPECT_EQ(lease(lent), "");
  queue_->cancel(pair);
  EXPECT_EQ(lease(lent), "");
  finish(pair, 2);
  EXPECT_EQ(lease(lent), later);
}

TEST_F(GradingQueue, KeepsNoGpuIdleForATwinThatIsDrained) {
  restart_with_twins();
  queue_->drain({"gpu101"}, "a new fan");
  const std::string pair = enter(2);
  build();
  const std::string other = submit(Problem::GPU, 1, "ada");
  EXPECT_EQ(lease("gpu100"), other);
  EXPECT_THAT(queue_->get(pair).waiting_reason(), mentions("a new fan"));
}

}  // namespace
}  // namespace sim::testing
