#include <vector>

#include "kernels/device/devices.h"
#include "kernels/ranks/gpu_routes.h"

namespace sim {
namespace {

// Messages' places in pinned memory.
class Mirror {
 public:
  void lay_out(std::span<const Message> messages) {
    std::int64_t bytes = 0;
    for (const Message& message : messages) bytes += message.bytes;
    if (bytes > room_) memory_ = allocate_pinned(room_ = bytes);
    on_gpu_.assign(messages.begin(), messages.end());
    on_host_ = on_gpu_;
    for (std::byte* next = memory_.get(); Message & message : on_host_) {
      message.data = next;
      next += message.bytes;
    }
  }

  void copy(cudaMemcpyKind way, cudaStream_t stream) const {
    for (std::size_t index = 0; index < on_gpu_.size(); ++index) {
      std::byte* from = on_gpu_[index].data;
      std::byte* to = on_host_[index].data;
      if (way == cudaMemcpyHostToDevice) std::swap(from, to);
      check_cuda(cudaMemcpyAsync(to, from, on_gpu_[index].bytes, way, stream), "copy a message");
    }
  }

  [[nodiscard]] std::span<const Message> on_host() const { return on_host_; }

 private:
  std::shared_ptr<std::byte[]> memory_;
  std::int64_t room_ = 0;
  std::vector<Message> on_gpu_;
  std::vector<Message> on_host_;
};

// The host passes the messages on in finish(), while the GPU does what has been queued since start().
class StagedRoute final : public Route {
 public:
  StagedRoute(Network& network, SideStream down, SideStream up)
      : on_host_(network.open_route()), down_(std::move(down)), up_(std::move(up)) {}
  StagedRoute(const StagedRoute&) = delete;
  StagedRoute& operator=(const StagedRoute&) = delete;
  ~StagedRoute() override { cudaStreamSynchronize(up_.get()); }

  void start(std::span<const Message> sends, std::span<const Message> receives) override {
    uploaded_.wait();  // before its memory is used again
    sends_.lay_out(sends);
    receives_.lay_out(receives);
    ready_.set(cudaStreamPerThread);
    ready_.hold(down_.get());
    sends_.copy(cudaMemcpyDeviceToHost, down_.get());
    downloaded_.set(down_.get());
  }

  void finish() override {
    downloaded_.wait();
    on_host_->start(sends_.on_host(), receives_.on_host());
    on_host_->finish();
    receives_.copy(cudaMemcpyHostToDevice, up_.get());
    uploaded_.set(up_.get());
    uploaded_.hold(cudaStreamPerThread);
  }

 private:
  std::unique_ptr<Route> on_host_;
  SideStream down_;
  SideStream up_;
  Mirror sends_;
  Mirror receives_;
  StreamMark ready_;
  StreamMark downloaded_;
  StreamMark uploaded_;
};

}  // namespace

RouteOpener staged_routes(Network& network) {
  return [&network, down = make_side_stream(), up = make_side_stream()] {
    return std::make_unique<StagedRoute>(network, down, up);
  };
}

}  // namespace sim
