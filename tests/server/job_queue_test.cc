#include "server/queue/job_queue.h"

#include <spdlog/spdlog.h>

#include <future>
#include <random>

#include "proto/spec/messages.h"
#include "server/api/job_watch.h"
#include "server/daemon/housekeeper.h"
#include "server/store/array_writer.h"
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

  void restart(const std::vector<int>& gpu_bytes, int most_queued = 100'000) {
    const worker::v1::DeviceList devices = devices_with(gpu_bytes);
    queue_ = std::make_unique<JobQueue>(database_, devices, most_queued);
    for (const v1::Device& device : devices.devices()) queue_->worker_started(device.id(), device.id(), 1);
  }

  std::string submit(Problem::Device device, int bytes = 1) {
    v1::Job job;
    job.mutable_problem()->set_device(device);
    job.set_memory_bytes(bytes);
    return queue_->submit(queue_->admit(job), "").id();
  }

  std::string lease(const std::string& worker) { return queue_->lease(worker, 0ms).attempt().job_id(); }

  void finish(const std::string& id, int attempt, const std::string& reason = "") {
    worker::v1::ReportOutcomeRequest outcome;
    outcome.mutable_attempt()->set_job_id(id);
    outcome.mutable_attempt()->set_number(attempt);
    if (!reason.empty()) outcome.mutable_error()->set_reason(reason);
    queue_->finish(outcome, spec::unchecked("none"));
  }

  // A new array of eight bytes, as a worker uploads it.
  v1::Array upload(const std::string& worker) {
    const std::array value = {static_cast<double>(++uploads_)};
    ArrayWriter writer(arrays_, {"", {.shape = {1}}});
    writer.append(0, std::as_bytes(std::span(value)));
    return spec::to_message(writer.commit(worker));
  }

  // A snapshot at this index, and a checkpoint after it.
  void save(const worker::v1::Attempt& attempt, int index) {
    worker::v1::ReportSnapshotRequest snapshot;
    *snapshot.mutable_attempt() = attempt;
    snapshot.set_index(index);
    snapshot.mutable_snapshot()->set_step(index);
    (*snapshot.mutable_snapshot()->mutable_fields())["u"] = upload(attempt.worker_id());
    queue_->add_snapshot(snapshot);
    worker::v1::ReportCheckpointRequest report;
    *report.mutable_attempt() = attempt;
    report.mutable_checkpoint()->set_step(index + 1);
    report.mutable_checkpoint()->set_snapshot_count(index + 1);
    (*report.mutable_checkpoint()->mutable_arrays())["u"] = upload(attempt.worker_id());
    queue_->add_checkpoint(report);
    collector_.collect_after(attempt.worker_id());
  }

  // It leaves 16 bytes of arrays.
  std::string run_job() {
    std::string id = submit(Problem::CPU);
    save(queue_->lease("cpu", 0ms).attempt(), 0);
    finish(id, 1);
    return id;
  }

  std::int64_t files_of_arrays() {
    return std::distance(fs::directory_iterator(data_.root() / "arrays" / kLocalOwner), {});
  }

  void replace_worker(const std::string& worker) {
    queue_->worker_ended(worker, "was killed");
    queue_->worker_started(worker, worker, 1);
  }

  v1::Job::State state(const std::string& id) { return queue_->get(id).state(); }

  ScratchFolder folder_;
  DataFolder data_{folder_.path()};
  Database database_{data_.database()};
  ArrayStore arrays_{data_, kLocalOwner};
  Collector collector_{database_, arrays_};
  std::atomic<int> uploads_ = 0;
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
  EXPECT_FALSE(queue_->vitals("cpu").job_cancelled);
  queue_->cancel(id);
  EXPECT_TRUE(queue_->vitals("cpu").job_cancelled);
  finish(id, 1);
  EXPECT_FALSE(queue_->vitals("cpu").job_cancelled);
  restart({});
  EXPECT_EQ(state(id), v1::Job::CANCELLED);
}

TEST_F(Queue, WakesAWaitingWorkerForAJobAndForClosing) {
  const auto wait_for_job = [&](const char* worker) { return queue_->lease(worker, 1h).attempt().job_id(); };
  auto leased = std::async(std::launch::async, wait_for_job, "cpu");
  auto turned_away = std::async(std::launch::async, [&] { return failure_of([&] { wait_for_job("gpu100"); }); });
  const std::string id = submit(Problem::CPU);
  EXPECT_EQ(leased.get(), id);
  queue_->close();
  EXPECT_THAT(turned_away.get(), mentions("UNREACHABLE"));
}

TEST_F(Queue, GivesTheNextAttemptTheLatestCheckpointAndKeepsNoOther) {
  const std::string id = submit(Problem::CPU);
  const worker::v1::Attempt first = queue_->lease("cpu", 0ms).attempt();
  for (const int index : {0, 1, 2}) save(first, index);
  restart({});
  EXPECT_EQ(queue_->lease("cpu", 0ms).checkpoint().step(), 3);
  save(first, 3);
  const v1::Job job = queue_->get(id);
  EXPECT_EQ(job.snapshot_count(), 3);
  EXPECT_THAT(job.warnings(), ::testing::ElementsAre(mentions("the server stopped", "goes on from step 3")));
  EXPECT_EQ(files_of_arrays(), 4);
}

TEST_F(Queue, DoesNotBlameAJobForAWorkerThatWasAskedToLeave) {
  const std::string id = submit(Problem::CPU);
  for (int attempt = 0; attempt < 2 * kMaxLostAttempts; ++attempt) {
    ASSERT_EQ(lease("cpu"), id);
    queue_->worker_ended("cpu", "was stopped", /*lost=*/false);
    EXPECT_FALSE(queue_->status().healthy());
    queue_->worker_started("cpu", "cpu", 1);
  }
  EXPECT_EQ(queue_->get(id).lost_attempts(), 0);
}

TEST_F(Queue, LetsAResumedJobOutliveTheOneThatItContinues) {
  v1::Job job;
  job.mutable_problem()->set_device(Problem::CPU);
  job.set_resumed_from(run_job());
  const std::string id = queue_->submit(job, "").id();
  EXPECT_THAT(failure_of([&] { queue_->remove(id, ""); }), mentions("WRONG_STATE", "cancel it first"));
  EXPECT_TRUE(queue_->remove(job.resumed_from(), ""));
  collector_.collect_released();
  EXPECT_EQ(files_of_arrays(), 2);
  EXPECT_EQ(queue_->lease("cpu", 0ms).checkpoint().step(), 1);
  EXPECT_EQ(queue_->snapshots(id, 0, 10).size(), 1);
}

TEST_F(Queue, RefusesJobsPastItsLimitUntilOneStarts) {
  const std::string first = submit(Problem::CPU);
  restart({}, 2);
  submit(Problem::CPU);
  EXPECT_THAT(failure_of([&] { submit(Problem::CPU); }), mentions("SERVER_FULL", "limit of 2 queued jobs"));
  ASSERT_EQ(lease("cpu"), first);
  submit(Problem::CPU);
  EXPECT_EQ(queue_->status().queued_jobs(), 2);
}

TEST_F(Queue, StartsNoJobWhileNothingCanBeStored) {
  const std::string id = submit(Problem::CPU);
  queue_->set_data_problem("the disk is full");
  EXPECT_EQ(lease("cpu"), "");
  EXPECT_EQ(queue_->get(id).waiting_reason(), "the disk is full");
  EXPECT_FALSE(queue_->status().healthy());
  queue_->set_data_problem("");
  EXPECT_EQ(lease("cpu"), id);
  EXPECT_TRUE(queue_->status().healthy());
}

TEST_F(Queue, RetainsByAgeAndSizeAndSparesWhatHasNotFinished) {
  const std::array finished = {run_job(), run_job(), run_job(), run_job()};
  const std::string queued = submit(Problem::CPU);
  const auto left_by = [&](const Retention& retention, std::chrono::seconds later) {
    apply_retention(retention, *queue_, collector_, std::chrono::system_clock::now() + later);
    std::vector<std::string> ids;
    for (const v1::Job& job : queue_->list(1000, 10).jobs) ids.push_back(job.id());
    return ids;
  };
  EXPECT_EQ(left_by({}, 1'000'000s).size(), 5);
  EXPECT_EQ(left_by({.job_seconds = 1000, .bytes = 64}, 500s).size(), 5);
  EXPECT_THAT(left_by({.bytes = 47}, 0s), ::testing::ElementsAre(queued, finished[3], finished[2]));
  EXPECT_THAT(left_by({.bytes = 1}, 0s), ::testing::ElementsAre(queued, finished[3]));
  EXPECT_THAT(left_by({.job_seconds = 1000}, 1001s), ::testing::ElementsAre(queued));
  EXPECT_EQ(files_of_arrays(), 0);
}

class BusyQueue : public Queue {
 protected:
  static constexpr int kSnapshots = 3;

  // Until the queue closes. It dies in one attempt of eight.
  void work(const std::string& worker, std::mt19937 random) {
    while (true) {
      const worker::v1::LeaseResponse lease = queue_->lease(worker, 1h);
      worker::v1::HeartbeatRequest heartbeat;
      *heartbeat.mutable_attempt() = lease.attempt();
      const int last = random() % 8 == 0 ? static_cast<int>(random() % kSnapshots) : kSnapshots;
      for (int index = lease.checkpoint().snapshot_count(); index < last; ++index) {
        heartbeat.mutable_progress()->set_step(index);
        if (queue_->heartbeat(heartbeat)) save(lease.attempt(), index);
      }
      last < kSnapshots ? replace_worker(worker) : finish(lease.attempt().job_id(), lease.attempt().number());
    }
  }

  void use(std::mt19937 random) {
    for (int count = 0; count < 15; ++count) {
      v1::WatchJobRequest request;
      request.set_id(submit(random() % 2 == 0 ? Problem::CPU : Problem::GPU));
      if (random() % 5 == 0) failure_of([&] { queue_->cancel(request.id()); });  // it may have finished
      std::vector<int> steps;
      watch_job(*queue_, request, [&](const v1::WatchJobResponse& event) {
        if (event.has_snapshot()) steps.push_back(event.snapshot().step());
        return true;
      });
      if (state(request.id()) == v1::Job::SUCCEEDED) {
        EXPECT_THAT(steps, ::testing::ElementsAre(0, 1, 2));
      }
      for (const v1::Snapshot& snapshot : queue_->snapshots(request.id(), 0, kSnapshots))
        EXPECT_TRUE(arrays_.has(snapshot.fields().at("u").digest()));
      EXPECT_TRUE(queue_->remove(request.id(), ""));
    }
  }
};

TEST_F(BusyQueue, LosesAndLeaksNothingAmongClientsWorkersAndTheCollector) {
  std::vector<std::jthread> workers;
  std::vector<std::jthread> clients;
  for (int seed = 0; const char* name : {"cpu", "gpu100", "gpu200"}) {
    workers.emplace_back(
        [=, this] { EXPECT_THAT(failure_of([&] { work(name, std::mt19937(seed)); }), mentions("shutting down")); });
    for (int count = 0; count < 2; ++count) clients.emplace_back([this, own = ++seed] { use(std::mt19937(own)); });
  }
  workers.emplace_back([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(1ms)) {
      collector_.sweep(-1s);
      EXPECT_LE(queue_->status().running_jobs(), 3);
      EXPECT_LE(queue_->list(1000, 50).jobs.size(), 6);
    }
  });
  clients.clear();
  queue_->close();
  workers.clear();
  collector_.collect_released();
  EXPECT_EQ(files_of_arrays(), 0);
  EXPECT_EQ(collector_.ledger().used_bytes(), 0);
  EXPECT_EQ(queue_->status().queued_jobs(), 0);
}

TEST_F(Queue, RefusesADatabaseOfANewerFormat) {
  database_.run("PRAGMA user_version = 3");
  EXPECT_THAT(failure_of([&] { const Database newer(data_.database()); }), mentions("version 3", "upgrade"));
}

}  // namespace
}  // namespace sim::testing
