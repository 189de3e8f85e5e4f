#include "server/store/array_stores.h"

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/users.h"

namespace sim {

ArrayStores::ArrayStores(DataFolder& data) : data_(data) {
  stores_.try_emplace(spec::kLocalUser, data_, spec::kLocalUser);
  for (const fs::directory_entry& entry : fs::directory_iterator(data.root() / "arrays")) {
    if (const std::string owner = entry.path().filename().string(); spec::is_user_name(owner) && entry.is_directory())
      stores_.try_emplace(owner, data_, owner);
  }
}

ArrayStore& ArrayStores::of(const std::string& owner) {
  if (!spec::is_user_name(owner)) refuse("{} is not a user's name", quote(owner));
  const std::scoped_lock lock(mutex_);
  return stores_.try_emplace(owner, data_, owner).first->second;
}

std::vector<ArrayStore*> ArrayStores::all() {
  const std::scoped_lock lock(mutex_);
  std::vector<ArrayStore*> stores;
  stores.reserve(stores_.size());
  for (auto& [owner, store] : stores_) stores.push_back(&store);
  return stores;
}

}  // namespace sim
