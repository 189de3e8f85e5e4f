// The only file that uses MPI.

#include <mpi.h>
#include <sched.h>
#include <sys/prctl.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "kernels/core/stopwatch.h"
#include "kernels/core/version.h"
#include "server/ranks/last_words.h"
#include "server/ranks/rank_service.h"

namespace sim {
namespace {

constexpr std::int64_t kMostMessageBytes = 1 << 30;  // MPI counts in int
constexpr double kSecondsBeforeYielding = 20e-6;
constexpr double kSecondsBeforeSleeping = 2e-3;
constexpr std::chrono::microseconds kNap{200};
constexpr double kSecondsOnceToldToEnd = 5;

// Slurm tells the ranks to end when it cancels their allocation, and the worker then takes a checkpoint. But it also
// tells them when one has died, and they then wait for that one.
volatile std::sig_atomic_t told_to_end = 0;

// MPI's own waits spin, which starves the others wherever processes outnumber cores. A transfer may need both ends to
// keep calling, so only a wait that `may_sleep` does.
void await(std::span<MPI_Request> requests, bool may_sleep = false) {
  for (const Stopwatch waiting; true;) {
    int done = 0;
    MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
    if (done != 0) return;
    const double seconds = waiting.seconds();
    if (seconds > kSecondsBeforeYielding) ::sched_yield();
    if (may_sleep && seconds > kSecondsBeforeSleeping) std::this_thread::sleep_for(kNap);
    if (!may_sleep && told_to_end != 0 && seconds > kSecondsOnceToldToEnd) std::_Exit(EXIT_FAILURE);
  }
}

class MpiRoute final : public Route {
 public:
  void start(std::span<const Message> sends, std::span<const Message> receives) override {
    post(MPI_Irecv, receives);
    post(MPI_Isend, sends);
    int done = 0;  // lets MPI move what earlier routes have started
    MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
  }

  void finish() override {
    await(requests_);
    requests_.clear();
  }

 private:
  template <class Call>
  void post(Call call, std::span<const Message> messages) {
    for (const auto& [peer, data, bytes] : messages) {
      for (std::int64_t done = 0; done < bytes; done += kMostMessageBytes) {
        call(data + done, static_cast<int>(std::min(kMostMessageBytes, bytes - done)), MPI_BYTE, peer, 0,
             MPI_COMM_WORLD, &requests_.emplace_back());
      }
    }
  }

  std::vector<MPI_Request> requests_;
};

NodePlace place_in(MPI_Comm group) {
  NodePlace place;
  MPI_Comm_rank(group, &place.index);
  MPI_Comm_size(group, &place.count);
  return place;
}

// Any failure of MPI's ends all ranks, as is its default.
class MpiNetwork final : public Network {
 public:
  [[nodiscard]] int rank() const override { return world_.index; }
  [[nodiscard]] int count() const override { return world_.count; }
  [[nodiscard]] std::unique_ptr<Route> open_route() override { return std::make_unique<MpiRoute>(); }

  // Ranks wait here for the size of the worker's next order.
  void broadcast(std::span<std::byte> bytes) override {
    std::vector<MPI_Request> request(1);
    MPI_Ibcast(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, 0, MPI_COMM_WORLD, request.data());
    await(request, /*may_sleep=*/bytes.size() <= sizeof(std::uint64_t));
  }

  void gather_all(std::span<const std::byte> own, std::span<std::byte> all) override {
    const auto size = static_cast<int>(own.size());
    std::vector<MPI_Request> request(1);
    MPI_Iallgather(own.data(), size, MPI_BYTE, all.data(), size, MPI_BYTE, MPI_COMM_WORLD, request.data());
    await(request);
  }

 private:
  NodePlace world_ = place_in(MPI_COMM_WORLD);
};

void run_rank(const std::string& socket) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  int threading = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
  std::signal(SIGTERM, [](int /*signal*/) { told_to_end = 1; });
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MpiNetwork network;
  serve_worker(network, place_in(node), socket);
  MPI_Comm_free(&node);
  MPI_Finalize();
}

std::string describe_mpi() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.substr(0, text.find_first_of(std::string_view(",\n\0", 3)));
}

}  // namespace
}  // namespace sim

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 2 && words[0] == "--worker") {
    sim::run_rank(words[1]);
    return 0;
  }
  fmt::print("simrank {}, with {}\n", sim::version(), sim::describe_mpi());
  if (words == std::vector<std::string>{"--version"}) return 0;
  fmt::print("One rank of a job. simworker starts it, through mpirun or srun, for `simctl submit --ranks N`.\n");
  return words == std::vector<std::string>{"--help"} ? 0 : 2;
} catch (const std::exception& exception) {
  std::fputs(sim::last_words(0, sim::as_error(exception)).c_str(), stderr);
  return 1;
}
