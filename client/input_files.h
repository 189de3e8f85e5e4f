#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "kernels/core/file.h"
#include "proto/rpc/remote_arrays.h"
#include "sim/v1/problem.pb.h"

namespace sim::client {

/// The files that problems name, each once. Borrows the problems.
class InputFiles {
 public:
  /// Reads each file's header, and replaces its `file` with an `array` whose digest is still a placeholder.
  /// Relative paths start at `folder`.
  void add(v1::Problem& problem, const fs::path& folder);

  [[nodiscard]] bool empty() const { return inputs_.empty(); }
  [[nodiscard]] std::int64_t bytes() const;
  /// Refuses to let results replace `file` if it is one of these.
  void expect_not_an_input(const fs::path& file) const;

  /// Opens one of those arrays by its placeholder. Refuses an array that is only on a server.
  [[nodiscard]] std::unique_ptr<ArraySource> open(const StoredArray& array) const;

  /// Puts in the digests, and refuses values that are not finite.
  void read_digests();
  /// Then sends those that the server lacks.
  void upload(const rpc::RemoteArrays& server);

 private:
  struct Input {
    std::string field;  // the first that names it
    ArrayInfo info;
    std::vector<v1::Array*> arrays{};
  };

  void for_each_in_parallel(const std::function<void(const Input&, ArraySource&)>& work);

  std::map<std::string, Input> inputs_;  // by path
};

/// Rewrites relative paths that start at the folder `from`, so that they name the same files from `to`.
void rebase_files(v1::Problem& problem, const fs::path& from, const fs::path& to);

}  // namespace sim::client
