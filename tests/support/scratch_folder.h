#pragma once

#include <cstdlib>
#include <string>

#include "kernels/core/file.h"

namespace sim::testing {

/// A new folder that is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string pattern = (fs::temp_directory_path() / "simserve-test-XXXXXX").string();
    if (::mkdtemp(pattern.data()) == nullptr) fail_with_errno(pattern);
    path_ = pattern;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

  [[nodiscard]] fs::path file(const std::string& name, std::string_view contents) const {
    write_file(path_ / name, contents);
    return path_ / name;
  }

 private:
  fs::path path_;
};

}  // namespace sim::testing
