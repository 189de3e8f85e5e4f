#pragma once

#include <cstdint>
#include <string_view>

#include "client/formats/scanner.h"

namespace sim::client {

/// The values of a Gmsh file, in text or binary. Each is read as the type that the binary form gives it.
class GmshInput {
 public:
  /// Reads the body of $MeshFormat, and refuses versions other than 2 and 4.1. Borrows the scanner.
  explicit GmshInput(Scanner& scanner);

  /// 2 or 4.
  [[nodiscard]] int major_version() const { return major_version_; }
  [[nodiscard]] bool is_binary() const { return is_binary_; }

  /// In text, a record is a line: a value too few or too many is refused there.
  void start_record();
  void end_record();

  std::int64_t integer(std::string_view what);
  /// An int in version 2, and a size_t in version 4.
  std::int64_t size(std::string_view what);
  /// A size, within mesh::kMaxCount.
  std::int64_t count(std::string_view things);
  /// The same on a line of its own, which is text even in a binary file.
  std::int64_t count_line(std::string_view things);
  double real(std::string_view what);
  void skip_reals(std::int64_t how_many, std::string_view what);

 private:
  template <class Value>
  Value binary(std::string_view what);

  Scanner* scanner_;
  int major_version_ = 0;
  bool is_binary_ = false;
  bool has_wide_sizes_ = false;
  bool is_swapped_ = false;
};

}  // namespace sim::client
