#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/queue/device_pool.h"
#include "server/store/database.h"

namespace sim {

/// Keeps devices drained over a restart.
class DrainTable {
 public:
  explicit DrainTable(Database& database) : database_(database) {}

  void restore(DevicePool& pool) const {
    database_.run("SELECT id, reason FROM drained_devices", {}, [&](const Database::Row& row) {
      if (Slot* slot = pool.with_device(row.bytes(0))) slot->drain_reason = row.bytes(1);
    });
  }

  /// Without a reason, they take jobs again.
  void set(const std::vector<Slot*>& slots, const std::optional<std::string>& reason) {
    database_.transaction([&] {
      for (const Slot* slot : slots) {
        database_.run("DELETE FROM drained_devices WHERE id = ?", {slot->device.id()});
        if (reason) database_.run("INSERT INTO drained_devices VALUES (?, ?)", {slot->device.id(), *reason});
      }
    });
    for (Slot* slot : slots) slot->drain_reason = reason;
  }

 private:
  Database& database_;
};

}  // namespace sim
