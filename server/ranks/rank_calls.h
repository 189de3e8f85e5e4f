#pragma once

#include <functional>
#include <optional>

#include "kernels/field/array.h"
#include "server/ranks/launcher.h"
#include "server/ranks/link.h"

namespace sim {

/// A worker's calls to the ranks that it has started. While one is under way, it hands them the pieces of arrays that
/// they ask for, and passes their stages to the thread's stage log. One thread at a time.
class RankCalls {
 public:
  using Order = worker::v1::RankOrder;
  using Answer = worker::v1::RankReport::Answer;

  /// Returns once rank 0 has dialled. `tend` is called while it waits, and may throw to give the ranks up.
  RankCalls(const worker::v1::Launch& launch, ArrayOpener open_input, std::function<void()> tend);
  RankCalls(const RankCalls&) = delete;
  RankCalls& operator=(const RankCalls&) = delete;
  ~RankCalls();

  /// Throws the ranks' error, or kWorkerLost if one has died. After either, it is of no more use.
  Answer call(Order order);
  /// Those that follow an answer.
  void receive(std::span<std::byte> bytes);

  /// An array of the ranks', which that kind of call reads. It borrows this.
  [[nodiscard]] std::unique_ptr<ArraySource> open(Order::Call read, const std::string& name, const ArrayInfo& info);

  /// What the ranks may ask for by name: an input that is opened when they do, or arrays in place of all so far.
  void offer(const StoredArray& input) { inputs_[input.digest] = input; }
  void offer(FieldSet arrays) { offered_ = std::move(arrays); }

 private:
  template <class Talk>
  auto explaining_loss(const Talk& talk);
  void watch();
  void hand_over(const worker::v1::Piece& piece);

  ArrayOpener open_input_;
  std::function<void()> tend_;
  std::map<std::string, StoredArray> inputs_;
  FieldSet offered_;
  RankListener listener_;
  Launcher launcher_;
  std::optional<RankLink> link_;
  int open_calls_ = 0;  // one that has thrown stays open
};

}  // namespace sim
