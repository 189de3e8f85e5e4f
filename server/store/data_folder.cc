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
  for (const fs::path& folder : {drafts(), references(), user_references()}) fs::create_directory(folder);
  sync_folder(root_);
}

// A new database would use none of them, so all would be collected.
void DataFolder::expect_database_for_arrays() const {
  const fs::path arrays = root_ / "arrays";
  if (size_or_zero(database()) > 0 || !fs::is_directory(arrays)) return;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(arrays)) {
    if (!entry.is_regular_file()) continue;
    fail(Reason::kCorruptData,
         "{}: it is missing or empty, and {} has results that only it can name; restore it from a backup, or move that "
         "folder away to start without jobs",
         database().string(), arrays.string());
  }
}

Descriptor DataFolder::take_lock() const {
  expect_known_format(database());
  expect_database_for_arrays();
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

std::string DataFolder::problem(std::int64_t result_bytes) const try {
  for (const fs::path& path : {root_, database(), drafts()}) {
    if (::access(path.c_str(), W_OK) != 0) fail_with_errno(path);
  }
  disk_.expect_room(result_bytes, "the next job's result");
  return "";
} catch (const std::exception& exception) {
  return as_error(exception).what();
}

}  // namespace sim
