// Jobs of several ranks, in the queue.

#include <future>

#include "tests/support/queue_case.h"

namespace sim::testing {
namespace {

class RanksQueue : public Queue {
 protected:
  // GPUs of one model. A worker's id is its host's name and its number.
  void add_gpus(const std::string& host, int count, int nodes = 1, std::int64_t gibibytes = 100) {
    worker::v1::DeviceList devices;
    for (int index = 0; index < count; ++index) {
      v1::Device& device = *devices.add_devices() = devices_with({100}).devices(1);
      device.set_id(host + std::to_string(index));
      device.set_memory_bytes(gibibytes << 30);
    }
    queue_->add_host({.host_id = host, .allocated = nodes > 1, .nodes = nodes}, devices);
    for (const v1::Device& device : devices.devices()) queue_->worker_started(device.id(), device.id(), 1, host);
  }

  std::string submit_ranks(int ranks, std::int64_t gibibytes = 0) {
    v1::Job job = draft(Problem::GPU);
    job.set_memory_bytes(gibibytes << 30);
    job.mutable_spread()->set_ranks(ranks);
    return queue_->submit(queue_->admit(job), "").id();
  }

  // The workers all ask at once. Returns the lease of the one that gets a job.
  worker::v1::LeaseResponse lease_together(const std::vector<std::string>& workers) {
    std::vector<std::future<worker::v1::LeaseResponse>> calls;
    calls.reserve(workers.size());
    for (const std::string& id : workers)
      calls.push_back(std::async(std::launch::async, [=, this] { return queue_->lease(id, 20s); }));
    worker::v1::LeaseResponse found;
    for (auto& call : calls) {
      const worker::v1::LeaseResponse response = call.get();
      EXPECT_NE(response.has_attempt(), response.leave_device());
      if (response.has_attempt()) found = response;
    }
    return found;
  }
};

TEST_F(RanksQueue, KeepsFreeDevicesForAJobThatNeedsThemAll) {
  restart({});
  add_gpus("a", 3);
  const std::string early = submit(Problem::GPU);
  EXPECT_EQ(lease("a0"), early);
  const std::string wide = submit_ranks(3);
  const std::string later = submit(Problem::GPU);
  EXPECT_EQ(lease("a1"), "");
  EXPECT_EQ(lease("a2"), "");
  EXPECT_THAT(queue_->get(wide).waiting_reason(), mentions("3 GPUs of one model", early));
  EXPECT_THAT(queue_->get(later).waiting_reason(), mentions("kept for a job that needs more"));

  finish(early, 1);
  const worker::v1::LeaseResponse given = lease_together({"a0", "a1", "a2"});
  EXPECT_EQ(given.attempt().job_id(), wide);
  EXPECT_THAT(given.launch().device_ids(), ::testing::UnorderedElementsAre("a0", "a1", "a2"));
  EXPECT_EQ(std::ranges::count(queue_->status().workers(), wide, &v1::WorkerStatus::job_id), 3);

  finish(given.attempt(), "WORKER_LOST");
  EXPECT_EQ(std::pair(state(wide), queue_->get(wide).lost_attempts()), std::pair(v1::Job::QUEUED, 1));
  queue_->cancel(wide);
  EXPECT_EQ(lease("a1"), later);
}

TEST_F(RanksQueue, SharesDevicesEvenlyWhereThereAreTooFew) {
  restart({});
  add_gpus("a", 3);
  EXPECT_THAT(failure_of([&] { submit_ranks(4, 50); }), mentions("OUT_OF_MEMORY", "one of 2 for 4 ranks"));
  EXPECT_THAT(failure_of([&] { submit_ranks(600); }), mentions("OUT_OF_MEMORY")) << "each has a context";
  EXPECT_THAT(failure_of([&] { submit_ranks(769); }), mentions("769 would share 3 GPUs", "limit is 256"));
  const std::string id = submit_ranks(4, 49);
  EXPECT_EQ(lease_together({"a0", "a1"}).launch().ranks(), 4);
  EXPECT_EQ(queue_->get(id).spread().devices(), 2);
  EXPECT_THAT(queue_->get(id).device_note(), mentions("4 ranks share 2 GPUs"));
  const std::string small = submit(Problem::GPU);
  EXPECT_EQ(lease("a2"), small);
}

TEST_F(RanksQueue, GoesToFewerDevicesIfOnlyThoseHaveRoom) {
  restart({});
  add_gpus("a", 4, 1, 10);
  add_gpus("b", 1);
  const std::string id = submit_ranks(2, 20);
  EXPECT_EQ(lease("a0"), "");
  EXPECT_THAT(queue_->get(id).device_note(), mentions("2 ranks share 1 GPU"));

  add_gpus("c", 2, 1, 30);
  EXPECT_EQ(lease("b0"), "") << "it now has a GPU for each rank";
  EXPECT_EQ(lease_together({"c0", "c1"}).attempt().job_id(), id);
}

TEST_F(RanksQueue, AsksForNodesInTurnAndLeavesRoomForTheFirst) {
  restart_on({}, {.supplies = {{v1::Device::GPU, {.devices = 2, .compute_capability = 80, .most_nodes = 4}}}});
  const auto lacking = [&] { return queue_->shortage_of_nodes(v1::Device::GPU); };
  const std::string first = submit_ranks(4);
  const std::string large = submit_ranks(8);
  const std::string last = submit_ranks(3);
  submit_ranks(2);
  EXPECT_EQ(lacking(), std::vector{2});
  EXPECT_EQ(queue_->shortage(v1::Device::GPU, 9), 2);

  add_gpus("a", 2, 2);
  EXPECT_EQ(lacking(), std::vector{4});
  EXPECT_EQ(queue_->shortage(v1::Device::GPU, 9), 2) << "two nodes are not spent on a job that fits one";
  const worker::v1::LeaseResponse given = lease_together({"a0", "a1"});
  EXPECT_EQ(given.attempt().job_id(), first);
  EXPECT_EQ(std::pair(given.launch().nodes(), given.launch().allocated()), std::pair(2, true));
  finish(given.attempt());

  auto twin = std::async(std::launch::async, [&] { return queue_->lease("a1", 20s); });
  EXPECT_FALSE(queue_->lease("a0", 50ms).has_attempt()) << "it must end, for the large job to get its four nodes";
  queue_->cancel(large);
  std::ignore = queue_->lease("a0", 20s);
  twin.wait();
  EXPECT_EQ(state(last), v1::Job::RUNNING);
}

}  // namespace
}  // namespace sim::testing
