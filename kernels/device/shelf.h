#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

namespace sim {

/// The process's shelves, so that all can be emptied at once.
class Shelves {
 public:
  static void add(std::function<void()> clear) {
    const std::scoped_lock lock(all().mutex_);
    all().clears_.push_back(std::move(clear));
  }

  static void clear() {
    const std::scoped_lock lock(all().mutex_);
    for (const std::function<void()>& clear_one : all().clears_) clear_one();
  }

 private:
  static Shelves& all() {
    static auto& shelves = *new Shelves;  // lives as long as they do
    return shelves;
  }

  std::mutex mutex_;
  std::vector<std::function<void()>> clears_;
};

/// Keeps things that are slow to make from one job for the next, and drops the oldest past a total weight.
/// Any thread may use it.
template <class Key, class Thing>
class Shelf {
 public:
  /// It is never destroyed, as CUDA may have shut down by then.
  static Shelf& make(std::int64_t most_weight) {
    auto* shelf = new Shelf(most_weight);
    Shelves::add([shelf] { shelf->drop_down_to(0); });
    return *shelf;
  }

  /// One that is kept under the key, or else `make()`, a unique_ptr. It comes back when its last user lets go.
  template <class Make>
  [[nodiscard]] std::shared_ptr<Thing> borrow(const Key& key, std::int64_t weight, const Make& make) {
    std::unique_ptr<Thing> thing = take(key);
    if (!thing) thing = make();
    return {thing.release(), [this, key, weight](Thing* back) { put({key, weight, std::unique_ptr<Thing>(back)}); }};
  }

 private:
  struct Item {
    Key key;
    std::int64_t weight;
    std::unique_ptr<Thing> thing;
  };

  explicit Shelf(std::int64_t most_weight) : most_weight_(most_weight) {}

  std::unique_ptr<Thing> take(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto item = std::ranges::find(latest_first_, key, &Item::key);
    if (item == latest_first_.end()) return nullptr;
    std::unique_ptr<Thing> thing = std::move(item->thing);
    weight_ -= item->weight;
    latest_first_.erase(item);
    return thing;
  }

  void put(Item item) {
    {
      const std::scoped_lock lock(mutex_);
      weight_ += item.weight;
      latest_first_.push_front(std::move(item));
    }
    drop_down_to(most_weight_);
  }

  void drop_down_to(std::int64_t weight) {
    const std::scoped_lock lock(mutex_);
    for (; weight_ > weight; latest_first_.pop_back()) weight_ -= latest_first_.back().weight;
  }

  std::int64_t most_weight_;
  std::mutex mutex_;  // guards all below
  std::list<Item> latest_first_;
  std::int64_t weight_ = 0;
};

}  // namespace sim
