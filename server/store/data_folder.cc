#include "server/store/data_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "kernels/core/fail.h"
#include "server/store/format.h"

namespace sim {

DataFolder::DataFolder(const fs::path& root) : root_(fs::absolute(root).lexically_normal()) {
  fs::remove_all(drafts());
  for (const fs::path& folder : {drafts(), references()}) fs::create_directory(folder);
  sync_folder(root_);
}

Descriptor DataFolder::take_lock() const {
  expect_known_format(database());
  create_private_folder(root_);
  const fs::path path = root_ / "simserve.lock";
  Descriptor lock(path, O_RDWR | O_CREAT);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) fail_with_errno(path);
    fail(Reason::kWrongState, "{}: another simserve is using this data folder", root_.string());
  }
  return lock;
}

fs::path DataFolder::new_draft() { return drafts() / std::to_string(++draft_count_); }

std::string DataFolder::problem() const try {
  for (const fs::path& path : {root_, database(), drafts()}) {
    if (::access(path.c_str(), W_OK) != 0) fail_with_errno(path);
  }
  disk_.expect_room(0);
  return "";
} catch (const std::exception& exception) {
  return as_error(exception).what();
}

}  // namespace sim
