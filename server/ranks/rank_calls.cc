#include "server/ranks/rank_calls.h"

#include <vector>

#include "kernels/core/fail.h"
#include "kernels/core/pulse.h"
#include "kernels/device/instruments.h"
#include "kernels/ranks/spread_array.h"
#include "proto/spec/messages.h"

namespace sim {
namespace {

constexpr double kSecondsToFinalise = 5;

// Each read is a round trip through all ranks, so it fetches whole pieces however little is asked for.
class RanksArray final : public ArraySource {
 public:
  RanksArray(RankCalls& calls, RankCalls::Order order, const ArrayInfo& info)
      : ArraySource(info), calls_(calls), order_(std::move(order)) {}

  void read(std::int64_t offset, std::span<std::byte> out) override {
    while (!out.empty()) {
      if (offset < first() || offset >= first() + std::ssize(piece_)) fetch(offset);
      const std::int64_t count = std::min(std::ssize(out), first() + std::ssize(piece_) - offset);
      copy_bytes(std::span(piece_).subspan(offset - first()), out.first(count));
      out = out.subspan(count);
      offset += count;
    }
    if (offset == info().bytes()) piece_ = std::vector<std::byte>();
  }

 private:
  [[nodiscard]] std::int64_t first() const { return order_.piece().offset(); }

  void fetch(std::int64_t offset) {
    piece_.resize(std::min(kPieceBytes, info().bytes() - offset));
    order_.mutable_piece()->set_offset(offset);
    order_.mutable_piece()->set_bytes(std::ssize(piece_));
    calls_.call(order_);
    calls_.receive(piece_);
  }

  RankCalls& calls_;
  RankCalls::Order order_;
  std::vector<std::byte> piece_;
};

RankCalls::Order bare_order(RankCalls::Order::Call call) {
  RankCalls::Order order;
  order.set_call(call);
  return order;
}

}  // namespace

template <class Talk>
auto RankCalls::explaining_loss(const Talk& talk) {
  try {
    return talk();
  } catch (const Error& error) {
    if (error.reason() != Reason::kWorkerLost) throw;
    link_.reset();
    throw launcher_.cause_of_loss();
  }
}

RankCalls::RankCalls(const worker::v1::Launch& launch, ArrayOpener open_input, std::function<void()> tend)
    : open_input_(std::move(open_input)), tend_(std::move(tend)), launcher_(launch, listener_.name()) {
  explaining_loss([&] {
    for (; !link_; watch()) {
      if (std::optional<Descriptor> socket = listener_.accept(0.1))
        link_.emplace(std::move(*socket), [this] { watch(); });
    }
  });
}

RankCalls::~RankCalls() {
  if (open_calls_ > 0 || !link_) return;
  try {
    link_->send(bare_order(Order::END));
    static_cast<void>(launcher_.ends_within(kSecondsToFinalise));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the launcher ends them in any case
  }
}

RankCalls::Answer RankCalls::call(Order order) {
  order.set_with_stages(instruments().stages != nullptr);
  ++open_calls_;
  return explaining_loss([&] {
    if (!link_) fail(Reason::kWorkerLost, "the ranks have gone");
    link_->send(order);
    for (worker::v1::RankReport report; report.ParseFromString(link_->receive_message());) {
      show_life();
      if (report.has_error()) throw spec::from_message(report.error());
      if (report.has_wanted()) hand_over(report.wanted());
      if (const v1::Stage& stage = report.stage(); report.has_stage()) {
        instruments().stages->add(stage.name(), *open(Order::READ_STAGE, "", spec::from_message(stage.values()).info));
        link_->send(bare_order(Order::GO_ON));
      }
      if (!report.has_answer()) continue;
      --open_calls_;
      return report.answer();
    }
    fail(Reason::kInternal, "simrank's report cannot be read; build it from this version's sources");
  });
}

void RankCalls::receive(std::span<std::byte> bytes) {
  ++open_calls_;
  explaining_loss([&] {
    if (link_) link_->receive(bytes);
  });
  --open_calls_;
}

std::unique_ptr<ArraySource> RankCalls::open(Order::Call read, const std::string& name, const ArrayInfo& info) {
  Order order = bare_order(read);
  order.mutable_piece()->set_name(name);
  return std::make_unique<RanksArray>(*this, std::move(order), info);
}

void RankCalls::watch() {
  tend_();
  if (launcher_.ends_within(0)) fail(Reason::kWorkerLost, "the launcher has ended");
}

// The ranks throw any error, and so add which input it is of.
void RankCalls::hand_over(const worker::v1::Piece& piece) {
  tend_();
  Order order = bare_order(Order::GO_ON);
  std::vector<std::byte> bytes(piece.bytes());
  try {
    std::unique_ptr<ArraySource>& source = offered_[piece.name()];
    if (!source) source = open_input_(inputs_.at(piece.name()));
    source->read(piece.offset(), bytes);
  } catch (const Error& error) {
    *order.mutable_error() = spec::to_message(error);
    bytes.clear();
  }
  if (link_) link_->send(order, bytes);
}

}  // namespace sim
