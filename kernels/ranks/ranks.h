#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "kernels/device/instruments.h"
#include "kernels/ranks/carrier.h"

namespace sim {

/// What one rank has sent to others.
struct Tally {
  std::int64_t messages = 0;
  std::int64_t bytes = 0;
  std::int64_t reductions = 0;  ///< of a few numbers, over all ranks

  Tally& operator+=(const Tally& more) {
    return *this = {messages + more.messages, bytes + more.bytes, reductions + more.reductions};
  }
  Tally operator-(const Tally& before) const {
    return {messages - before.messages, bytes - before.bytes, reductions - before.reductions};
  }
};

/// The processes that share a job, as one of them sees it. All run the same code on the same numbers, and so take the
/// same branches, throw the same refusals, and make the calls below together. One thread at a time.
class Ranks {
 public:
  /// Borrows the network.
  Ranks(Network& network, std::unique_ptr<Carrier> carrier) : network_(network), carrier_(std::move(carrier)) {}

  [[nodiscard]] int rank() const { return network_.rank(); }
  [[nodiscard]] int count() const { return network_.count(); }
  [[nodiscard]] Carrier& carrier() const { return *carrier_; }
  [[nodiscard]] const Tally& tally() const { return tally_; }

  /// Starts a route, and counts its messages.
  void start(Route& route, std::span<const Message> sends, std::span<const Message> receives) {
    for (const Message& message : sends) {
      if (message.peer != rank()) tally_ += {.messages = 1, .bytes = message.bytes};
    }
    route.start(sends, receives);
  }

  /// In host memory, and waits.
  void trade(std::span<const Message> sends, std::span<const Message> receives) {
    start(*on_host_, sends, receives);
    on_host_->finish();
  }

  /// By rank.
  template <class T>
  [[nodiscard]] std::vector<T> gather_all(const T& own) {
    const Timer timer("reduce over ranks");
    ++tally_.reductions;
    std::vector<T> all(count());
    network_.gather_all(std::as_bytes(std::span(&own, 1)), std::as_writable_bytes(std::span(all)));
    return all;
  }

  /// Merged in the order of the ranks, so that all have the same bits.
  template <class Total>
  [[nodiscard]] Total total(const Total& own) {
    Total merged;
    for (const Total& part : gather_all(own)) merged.merge(part);
    return merged;
  }

  [[nodiscard]] std::int64_t sum(std::int64_t own) {
    const std::vector<std::int64_t> all = gather_all(own);
    return std::reduce(all.begin(), all.end());
  }
  [[nodiscard]] std::int64_t most(std::int64_t own) { return std::ranges::max(gather_all(own)); }
  [[nodiscard]] std::int64_t least(std::int64_t own) { return -most(-own); }

  /// All ranks' lists end to end, for rank 0. The others get an empty one.
  template <class T>
  [[nodiscard]] std::vector<T> gather(std::vector<T> own) {
    const std::vector<std::int64_t> sizes = gather_all<std::int64_t>(std::ssize(own));
    std::vector<T> all(rank() == 0 ? std::reduce(sizes.begin(), sizes.end()) : 0);
    std::vector<Message> receives;
    for (std::int64_t peer = 0, first = 0; rank() == 0 && peer < count(); first += sizes[peer++])
      receives.push_back(message_of(static_cast<int>(peer), std::span(all).subspan(first, sizes[peer])));
    trade(std::array{message_of(0, std::span(own))}, receives);
    return all;
  }

  /// Rank 0's list, for all.
  template <class T>
  [[nodiscard]] std::vector<T> broadcast(std::vector<T> values) {
    std::int64_t size = std::ssize(values);
    network_.broadcast(std::as_writable_bytes(std::span(&size, 1)));
    values.resize(size);
    network_.broadcast(std::as_writable_bytes(std::span(values)));
    return values;
  }

  template <class T>
  static Message message_of(int peer, std::span<T> values) {
    return {peer, std::as_writable_bytes(values).data(), static_cast<std::int64_t>(values.size_bytes())};
  }

 private:
  Network& network_;
  std::unique_ptr<Carrier> carrier_;
  std::unique_ptr<Route> on_host_ = network_.open_route();
  Tally tally_;
};

}  // namespace sim
