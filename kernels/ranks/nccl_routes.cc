#include <array>

#include "kernels/core/fail.h"
#include "kernels/device/cuda_library.h"
#include "kernels/ranks/carrier.h"
#include "kernels/ranks/gpu_routes.h"

namespace sim {
namespace {

// NCCL is no part of the CUDA toolkit, so the little that is used of its version 2 is declared here.
struct Nccl {
  using Id = std::array<std::byte, 128>;
  using Transfer = int(void* data, std::size_t count, int type, int peer, void* communicator, cudaStream_t stream);
  static constexpr int kBytes = 1;  // ncclUint8

  CudaLibrary library{"nccl", 2};
  int (*make_id)(Id*) = library.find<int(Id*)>("ncclGetUniqueId");
  int (*join)(void**, int, Id, int) = library.find<int(void**, int, Id, int)>("ncclCommInitRank");
  int (*leave)(void*) = library.find<int(void*)>("ncclCommAbort");
  int (*begin_group)() = library.find<int()>("ncclGroupStart");
  int (*end_group)() = library.find<int()>("ncclGroupEnd");
  Transfer* send = library.find<Transfer>("ncclSend");
  Transfer* receive = library.find<Transfer>("ncclRecv");
  const char* (*explain)(int) = library.find<const char*(int)>("ncclGetErrorString");

  void check(int status) const {
    if (status == 0) return;
    fail(Reason::kDeviceFault, "NCCL failed: {}; with SIMRANK_NCCL=0 in its environment, a worker does without it",
         explain(status));
  }
};

const Nccl& nccl() {
  static const Nccl kFunctions;
  return kFunctions;
}

using Communicator = std::shared_ptr<void>;

class NcclRoute final : public Route {
 public:
  NcclRoute(Communicator communicator, SideStream stream)
      : stream_(std::move(stream)), communicator_(std::move(communicator)) {}

  void start(std::span<const Message> sends, std::span<const Message> receives) override {
    ready_.set(cudaStreamPerThread);
    ready_.hold(stream_.get());
    nccl().check(nccl().begin_group());
    queue(nccl().send, sends);
    queue(nccl().receive, receives);
    nccl().check(nccl().end_group());
    done_.set(stream_.get());
  }

  void finish() override { done_.hold(cudaStreamPerThread); }

 private:
  void queue(Nccl::Transfer* transfer, std::span<const Message> messages) const {
    for (const auto& [peer, data, bytes] : messages)
      nccl().check(transfer(data, bytes, Nccl::kBytes, peer, communicator_.get(), stream_.get()));
  }

  SideStream stream_;
  Communicator communicator_;
  StreamMark ready_;
  StreamMark done_;
};

}  // namespace

bool has_nccl() try {
  nccl();
  return true;
} catch (const Error&) {
  return false;
}

RouteOpener nccl_routes(Network& network) {
  Nccl::Id id{};
  if (network.rank() == 0) nccl().check(nccl().make_id(&id));
  network.broadcast(id);
  void* joined = nullptr;
  nccl().check(nccl().join(&joined, network.count(), id, network.rank()));
  return [communicator = Communicator(joined, nccl().leave), stream = make_side_stream()] {
    return std::make_unique<NcclRoute>(communicator, stream);
  };
}

}  // namespace sim
