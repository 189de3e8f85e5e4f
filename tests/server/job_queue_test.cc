#include "server/queue/job_queue.h"

#include <spdlog/spdlog.h>

#include <future>

#include "tests/support/failures.h"
#include "tests/support/scratch_folder.h"

namespace sim::testing {
namespace {

using namespace std::chrono_literals;
using Problem = v1::Problem;

// A CPU of 1000 bytes, and a GPU of each given size. Each worker has its device's id.
worker::v1::DeviceList devices_with(const std::vector<int>& gpu_bytes) {
  worker::v1::DeviceList list;
  const auto add = [&](v1::Device::Kind kind, const std::string& id, int bytes) {
    v1::Device& device = *list.add_devices();
    device.set_kind(kind);
    device.set_id(id);
    device.set_name(id);
    device.set_memory_bytes(bytes);
  };
  add(v1::Device::CPU, "cpu", 1000);
  for (const int bytes : gpu_bytes) add(v1::Device::GPU, "gpu" + std::to_string(bytes), bytes);
  if (gpu_bytes.empty()) list.set_no_gpu_reason("no driver");
  return list;
}

class Queue : public ::testing::Test {
  void SetUp() override { spdlog::set_level(spdlog::level::off); }

 protected:
  Queue() { restart({100, 200}); }

  void restart(const std::vector<int>& gpu_bytes) {
    const worker::v1::DeviceList devices = devices_with(gpu_bytes);
    queue_ = std::make_unique<JobQueue>(database_, devices);
    for (const v1::Device& device : devices.devices()) queue_->worker_started(device.id(), device.id(), 1);
  }

  std::string submit(Problem::Device device, int bytes = 1) {
    v1::Job job;
    job.mutable_problem()->set_device(device);
    job.set_memory_bytes(bytes);
    return queue_->submit(queue_->admit(job), "").id();
  }

  std::string lease(const std::string& worker) { return queue_->lease(worker, 0ms).value_or(v1::Job()).id(); }

  void finish(const std::string& id, int attempt, const std::string& reason = "") {
    worker::v1::ReportOutcomeRequest outcome;
    outcome.mutable_attempt()->set_job_id(id);
    outcome.mutable_attempt()->set_number(attempt);
    if (!reason.empty()) outcome.mutable_error()->set_reason(reason);
    queue_->finish(outcome, spec::unchecked("none"));
  }

  void replace_worker(const std::string& worker) {
    queue_->worker_ended(worker, "was killed");
    queue_->worker_started(worker, worker, 1);
  }

  v1::Job::State state(const std::string& id) { return queue_->get(id).state(); }

  ScratchFolder folder_;
  Database database_{folder_.path() / "jobs.db"};
  std::unique_ptr<JobQueue> queue_;
};

TEST_F(Queue, GivesEachDeviceTheOldestJobThatFitsIt) {
  const std::string large = submit(Problem::AUTO, 150);
  const std::string small = submit(Problem::GPU);
  const std::string later = submit(Problem::AUTO);
  const std::string on_cpu = submit(Problem::CPU);
  EXPECT_EQ(lease("cpu"), on_cpu);
  EXPECT_EQ(lease("gpu100"), small);
  EXPECT_EQ(lease("gpu200"), large);
  finish(on_cpu, 1);
  EXPECT_EQ(lease("cpu"), "");
  EXPECT_THAT(queue_->get(later).waiting_reason(), mentions("is running job " + small, "is running job " + large));
  EXPECT_THAT(queue_->get(submit(Problem::GPU)).waiting_reason(), mentions("1 job is ahead"));
}

TEST_F(Queue, RefusesWhatNoDeviceCouldRun) {
  EXPECT_THAT(failure_of([&] { submit(Problem::AUTO, 201); }),
              mentions("OUT_OF_MEMORY", "needs 201 bytes", "200 bytes"));
  restart({});
  EXPECT_THAT(failure_of([&] { submit(Problem::GPU); }), mentions("NO_SUCH_DEVICE", "no driver"));
  EXPECT_EQ(queue_->status().queued_jobs(), 0);
}

TEST_F(Queue, AfterARestartWithoutItsGpuMovesOnlyAutoJobs) {
  const std::string needs_gpu = submit(Problem::GPU);
  const std::string either = submit(Problem::AUTO);
  ASSERT_EQ(lease("gpu100"), needs_gpu);
  restart({});
  EXPECT_EQ(lease("cpu"), either);
  EXPECT_THAT(queue_->get(either).device_note(), mentions("using the CPU", "no driver"));
  EXPECT_THAT(queue_->get(needs_gpu).waiting_reason(), mentions("no GPU: no driver"));
  EXPECT_EQ(queue_->get(needs_gpu).lost_attempts(), 0);
}

TEST_F(Queue, LetsOnlyTheNewestAttemptRecordAResult) {
  const std::string id = submit(Problem::CPU);
  ASSERT_EQ(lease("cpu"), id);
  replace_worker("cpu");
  ASSERT_EQ(lease("cpu"), id);
  finish(id, 1);
  EXPECT_EQ(state(id), v1::Job::RUNNING);
  finish(id, 2);
  EXPECT_EQ(state(id), v1::Job::SUCCEEDED);
}

TEST_F(Queue, FailsAJobOnItsThirdLostAttempt) {
  const std::string id = submit(Problem::GPU);
  for (int attempt = 1; attempt <= 3; ++attempt) {
    ASSERT_EQ(lease("gpu100"), id);
    if (attempt == 2) finish(id, attempt, "DEVICE_FAULT");
    replace_worker("gpu100");
  }
  EXPECT_EQ(state(id), v1::Job::FAILED);
  EXPECT_EQ(queue_->get(id).error().reason(), "WORKER_LOST");
}

TEST_F(Queue, NeverRetriesBadInput) {
  const std::string id = submit(Problem::CPU);
  ASSERT_EQ(lease("cpu"), id);
  finish(id, 1, "INVALID_INPUT");
  EXPECT_EQ(state(id), v1::Job::FAILED);
  EXPECT_EQ(lease("cpu"), "");
}

TEST_F(Queue, KeepsACancelOverALateResult) {
  const std::string id = submit(Problem::CPU);
  ASSERT_EQ(lease("cpu"), id);
  EXPECT_FALSE(queue_->ignores_cancel("cpu", -1));
  queue_->cancel(id);
  EXPECT_TRUE(queue_->ignores_cancel("cpu", -1));
  finish(id, 1);
  EXPECT_FALSE(queue_->ignores_cancel("cpu", -1));
  restart({});
  EXPECT_EQ(state(id), v1::Job::CANCELLED);
}

TEST_F(Queue, WakesAWaitingWorkerForAJobAndForClosing) {
  const auto wait_for_job = [&](const char* worker) { return queue_->lease(worker, 1h).value_or(v1::Job()).id(); };
  auto leased = std::async(std::launch::async, wait_for_job, "cpu");
  auto turned_away = std::async(std::launch::async, [&] { return failure_of([&] { wait_for_job("gpu100"); }); });
  const std::string id = submit(Problem::CPU);
  EXPECT_EQ(leased.get(), id);
  queue_->close();
  EXPECT_THAT(turned_away.get(), mentions("UNREACHABLE"));
}

TEST_F(Queue, RefusesADatabaseOfANewerFormat) {
  database_.run("PRAGMA user_version = 2");
  EXPECT_THAT(failure_of([&] { const Database newer(folder_.path() / "jobs.db"); }), mentions("version 2", "upgrade"));
}

}  // namespace
}  // namespace sim::testing
