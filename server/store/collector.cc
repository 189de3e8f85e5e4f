#include "server/store/collector.h"

namespace sim {

void Collector::collect_released() {
  for (const auto& [owner, digest] : ledger_.take_released()) collect(arrays_.of(owner), digest);
}

void Collector::collect_after(const std::string& holder) {
  for (ArrayStore* store : arrays_.all()) {
    for (const std::string& digest : store->let_go(holder)) collect(*store, digest);
  }
  collect_released();
}

void Collector::collect_from_client(ArrayStore& store, const std::string& digest) {
  store.let_go(kClientsHolder, digest);
  collect(store, digest);
}

int Collector::sweep(std::chrono::duration<double> age, const std::stop_token& stop) {
  int removed = 0;
  for (ArrayStore* store : arrays_.all()) removed += sweep(*store, age, stop);
  return removed;
}

int Collector::sweep(ArrayStore& store, std::chrono::duration<double> age, const std::stop_token& stop) {
  const auto then = ArrayStore::Clock::now() - std::chrono::duration_cast<ArrayStore::Clock::duration>(age);
  store.let_go_before(kClientsHolder, then);
  int removed = 0;
  store.for_each_before(then, [&](const std::string& digest) {
    if (!stop.stop_requested() && collect(store, digest)) ++removed;
  });
  return removed;
}

bool Collector::collect(ArrayStore& store, const std::string& digest) {
  return store.remove_unless_needed(digest,
                                    [&](const std::string& same) { return ledger_.is_used(store.owner(), same); });
}

Collector::Hold::Hold(Collector& collector, ArrayStore& arrays)
    : arrays_(arrays), name_("call " + std::to_string(++collector.holds_)) {}

}  // namespace sim
