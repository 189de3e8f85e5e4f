#pragma once

#include <functional>
#include <memory>

#include "client/formats/array_format.h"

namespace sim::client {

/// An array in any of the formats of docs/problems.md. Refusals name the file.
class ArrayFile {
 public:
  /// Learns its shape. A large array is unpacked, into the temporary folder, only when its values are first read.
  ArrayFile(const fs::path& path, ArrayChoice choice);

  /// From any thread. The source may outlive this.
  [[nodiscard]] std::unique_ptr<ArraySource> open() const { return open_(); }

 private:
  std::function<std::unique_ptr<ArraySource>()> open_;
};

}  // namespace sim::client
