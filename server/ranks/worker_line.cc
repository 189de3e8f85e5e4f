#include "server/ranks/worker_line.h"

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "kernels/core/fail.h"
#include "kernels/core/pulse.h"
#include "kernels/ranks/spread_array.h"
#include "proto/spec/messages.h"
#include "server/ranks/last_words.h"

namespace sim {
namespace {

constexpr double kSecondsBetweenLooks = 0.02;
constexpr int kLooksAPulse = 50;
// For the worker to hear of an error that all ranks share, before one's exit makes the launcher kill rank 0.
constexpr std::chrono::seconds kPauseBeforeExit{1};

class OfferedArray final : public ArraySource {
 public:
  OfferedArray(WorkerLine& line, const std::string& name, const ArrayInfo& info) : ArraySource(info), line_(line) {
    piece_.set_name(name);
  }

  void read(std::int64_t offset, std::span<std::byte> out) override {
    for (std::int64_t done = 0; done < std::ssize(out); done += kPieceBytes) {
      piece_.set_offset(offset + done);
      piece_.set_bytes(std::min(kPieceBytes, std::ssize(out) - done));
      line_.fetch(piece_, out.subspan(done, piece_.bytes()));
    }
  }

 private:
  WorkerLine& line_;
  worker::v1::Piece piece_;
};

}  // namespace

WorkerLine::WorkerLine(Network& network, const std::string& socket) : network_(network) {
  if (network.rank() != 0) return;
  link_.emplace(dial_worker(socket), [] {});
  watcher_ = std::jthread([this](const std::stop_token& done) { watch_worker(done); });
}

worker::v1::RankOrder WorkerLine::next_order() {
  std::string text = link_ ? link_->receive_message() : "";
  std::uint64_t size = text.size();
  network_.broadcast(std::as_writable_bytes(std::span(&size, 1)));
  text.resize(size);
  network_.broadcast(std::as_writable_bytes(std::span(text)));
  worker::v1::RankOrder order;
  if (!order.ParseFromString(text)) fail(Reason::kInternal, "simrank cannot read the worker's order");
  return order;
}

void WorkerLine::report(const worker::v1::RankReport& report, std::span<const std::byte> bytes) {
  if (link_) link_->send(report, bytes);
}

std::unique_ptr<ArraySource> WorkerLine::open(const std::string& name, const ArrayInfo& info) {
  return std::make_unique<OfferedArray>(*this, name, info);
}

// Every rank gets every piece. That takes no longer than rank 0 takes to get it, and all can check it alike.
void WorkerLine::fetch(const worker::v1::Piece& piece, std::span<std::byte> out) {
  worker::v1::RankReport wish;
  *wish.mutable_wanted() = piece;
  report(wish);
  if (const worker::v1::RankOrder order = next_order(); order.has_error()) throw spec::from_message(order.error());
  if (link_) link_->receive(out);
  network_.broadcast(out);
}

void WorkerLine::give_up(const Error& error) {
  if (error.reason() == Reason::kWorkerLost) std::_Exit(EXIT_FAILURE);
  if (link_) {
    worker::v1::RankReport failure;
    *failure.mutable_error() = spec::to_message(error);
    report(failure);
  } else {
    std::fputs(last_words(network_.rank(), error).c_str(), stderr);
  }
  std::this_thread::sleep_for(kPauseBeforeExit);
  std::_Exit(EXIT_FAILURE);
}

void WorkerLine::watch_worker(const std::stop_token& done) try {
  worker::v1::RankReport alive;
  alive.set_pulse(true);
  for (std::int64_t looks = 1, shown = 0; link_ && !link_->await_hangup(kSecondsBetweenLooks); ++looks) {
    if (done.stop_requested()) return;
    if (looks % kLooksAPulse == 0 && std::exchange(shown, pulse()) != pulse()) report(alive);
  }
  std::_Exit(EXIT_FAILURE);
} catch (const Error&) {
  std::_Exit(EXIT_FAILURE);
}

}  // namespace sim
