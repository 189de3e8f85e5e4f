#include "server/store/collector.h"

namespace sim {

void Collector::collect_released() {
  for (const std::string& digest : ledger_.take_released()) collect(digest);
}

void Collector::collect_after(const std::string& holder) {
  for (const std::string& digest : arrays_.let_go(holder)) collect(digest);
  collect_released();
}

int Collector::sweep(std::chrono::duration<double> age, const std::stop_token& stop) {
  const auto then = ArrayStore::Clock::now() - std::chrono::duration_cast<ArrayStore::Clock::duration>(age);
  arrays_.let_go_before(kClientsHolder, then);
  int removed = 0;
  arrays_.for_each_before(then, [&](const std::string& digest) {
    if (!stop.stop_requested() && collect(digest)) ++removed;
  });
  return removed;
}

bool Collector::collect(const std::string& digest) {
  return arrays_.remove_unless_needed(digest, [&](const std::string& same) { return ledger_.is_used(same); });
}

Collector::Hold::Hold(Collector& collector)
    : arrays_(collector.arrays_), name_("call " + std::to_string(++collector.holds_)) {}

}  // namespace sim
