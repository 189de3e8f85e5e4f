#include "server/store/data_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "kernels/core/fail.h"

namespace sim {

DataFolder::DataFolder(const fs::path& root) : root_(fs::absolute(root).lexically_normal()) {
  create_private_folder(root_);
  const fs::path lock_path = root_ / "simserve.lock";
  lock_ = Descriptor(lock_path, O_RDWR | O_CREAT);
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) fail_with_errno(lock_path);
    fail(Reason::kWrongState, "{}: another simserve is using this data folder", root_.string());
  }
  fs::remove_all(drafts());
  for (const fs::path& folder : {drafts(), arrays(), references()}) fs::create_directory(folder);
  sync_folder(root_);
}

fs::path DataFolder::new_draft() { return drafts() / std::to_string(++draft_count_); }

}  // namespace sim
