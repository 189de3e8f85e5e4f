#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "server/store/array_store.h"

namespace sim {

/// A store for each user. Any thread may use it, and a store lives as long as it does.
class ArrayStores {
 public:
  explicit ArrayStores(DataFolder& data);

  /// Makes it if need be. Refuses a name that no user could have.
  [[nodiscard]] ArrayStore& of(const std::string& owner);
  [[nodiscard]] std::vector<ArrayStore*> all();

 private:
  DataFolder& data_;
  std::mutex mutex_;
  std::map<std::string, ArrayStore> stores_;  // guarded by mutex_
};

}  // namespace sim
