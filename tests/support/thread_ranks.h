#pragma once

// Ranks as the threads of one process.

#include <omp.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <vector>

#include "kernels/device/devices.h"
#include "kernels/device/target.h"
#include "kernels/ranks/ranks.h"

namespace sim::testing {

/// As strict as MPI may be: nothing moves until both ends have started it, and one of them waits. It throws where ranks
/// would wait for each other for ever, or disagree on the size of a message.
class PostOffice {
 public:
  explicit PostOffice(int ranks) : running_(ranks) {}

  /// `open` counts those that have not arrived.
  void post(int rank, std::span<const Message> sends, std::span<const Message> receives, int& open) {
    const std::scoped_lock lock(mutex_);
    for (const Message& message : sends) lanes_[{rank, message.peer}].sends.push_back({message, &++open});
    for (const Message& message : receives) lanes_[{message.peer, rank}].receives.push_back({message, &++open});
  }

  void await(const int& open) {
    std::unique_lock lock(mutex_);
    for (deliver(); open > 0 && trouble_.empty(); deliver()) {
      if (++stuck_ == running_) trouble_ = "the ranks wait for each other";
      const std::int64_t seen = changes_;
      if (trouble_.empty()) changed_.wait(lock, [&] { return changes_ != seen; });
    }
    if (trouble_.empty()) return;
    announce();
    throw Error(Reason::kInternal, trouble_);
  }

  void leave() {
    const std::scoped_lock lock(mutex_);
    --running_;
    announce();
  }

 private:
  struct Posted {
    Message message;
    int* open;
  };
  struct Lane {
    std::deque<Posted> sends;
    std::deque<Posted> receives;
  };

  void deliver() {
    for (auto& [ends, lane] : lanes_) {
      for (; trouble_.empty() && !lane.sends.empty() && !lane.receives.empty();
           lane.sends.pop_front(), lane.receives.pop_front()) {
        const auto& [from, sender] = lane.sends.front();
        const auto& [to, receiver] = lane.receives.front();
        if (from.bytes != to.bytes) trouble_ = "a message has another size than its receiver expects";
        std::copy_n(from.data, std::min(from.bytes, to.bytes), to.data);
        const bool sent = --*sender == 0;
        if (--*receiver == 0 || sent) announce();
      }
    }
  }

  void announce() {
    ++changes_;
    stuck_ = 0;
    changed_.notify_all();
  }

  std::mutex mutex_;  // guards all below
  std::condition_variable changed_;
  std::map<std::pair<int, int>, Lane> lanes_;  // by sender and receiver
  int running_;
  int stuck_ = 0;  // since the last change
  std::int64_t changes_ = 0;
  std::string trouble_;
};

class ThreadNetwork final : public Network {
 public:
  ThreadNetwork(PostOffice& office, int rank, int count) : office_(office), rank_(rank), count_(count) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int count() const override { return count_; }
  [[nodiscard]] std::unique_ptr<Route> open_route() override { return std::make_unique<ThreadRoute>(office_, rank_); }

  void broadcast(std::span<std::byte> bytes) override {
    std::vector<Message> others;
    for (int peer = 1; rank_ == 0 && peer < count_; ++peer) others.push_back(Ranks::message_of(peer, bytes));
    trade(others, std::vector(rank_ == 0 ? 0 : 1, Ranks::message_of(0, bytes)));
  }

  void gather_all(std::span<const std::byte> own, std::span<std::byte> all) override {
    std::vector<std::byte> copy(own.begin(), own.end());
    std::vector<Message> sends(count_);
    std::vector<Message> receives(count_);
    for (int peer = 0; peer < count_; ++peer) {
      sends[peer] = Ranks::message_of(peer, std::span(copy));
      receives[peer] = Ranks::message_of(peer, all.subspan(peer * own.size(), own.size()));
    }
    trade(sends, receives);
  }

 private:
  class ThreadRoute final : public Route {
   public:
    ThreadRoute(PostOffice& office, int rank) : office_(office), rank_(rank) {}

    void start(std::span<const Message> sends, std::span<const Message> receives) override {
      office_.post(rank_, sends, receives, open_);
    }
    void finish() override { office_.await(open_); }

   private:
    PostOffice& office_;
    int rank_;
    int open_ = 0;
  };

  void trade(std::span<const Message> sends, std::span<const Message> receives) {
    ThreadRoute route(office_, rank_);
    route.start(sends, receives);
    route.finish();
  }

  PostOffice& office_;
  int rank_;
  int count_;
};

/// Calls `work` on so many ranks, which share any GPU. Throws the error of the first that has one.
inline void on_ranks(int count, DeviceKind device, const std::function<void(Ranks&)>& work) {
  PostOffice office(count);
  std::vector<std::future<void>> runs(count);
  for (int rank = 0; rank < count; ++rank) {
    runs[rank] = std::async(std::launch::async, [&, rank] {
      const std::unique_ptr<PostOffice, void (*)(PostOffice*)> leaving(&office,
                                                                       [](PostOffice* same) { same->leave(); });
      omp_set_num_threads(count == 2 ? 2 : 1);
      ThreadNetwork network(office, rank, count);
      if (device == DeviceKind::kCpu) {
        work(*std::make_unique<Ranks>(network, make_cpu_carrier(network)));
        return;
      }
      // NVIDIA's driver can hang when a thread ends with work in its stream, which this call waits for.
      const std::shared_ptr<void> ending(nullptr, [](void* /*nothing*/) { static_cast<void>(gpu_memory()); });
      work(*std::make_unique<Ranks>(network, make_gpu_carrier(network, GpuLink::kStaged)));
    });
  }
  for (std::future<void>& run : runs) run.get();
}

}  // namespace sim::testing
