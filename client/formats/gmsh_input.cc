#include "client/formats/gmsh_input.h"

#include <algorithm>
#include <array>
#include <bit>

#include "client/formats/mesh_parts.h"
#include "kernels/core/fail.h"

namespace sim::client {

template <class Value>
Value GmshInput::binary(std::string_view what) {
  std::array<char, sizeof(Value)> bytes{};
  scanner_->binary(bytes.size(), what).copy(bytes.data(), bytes.size());
  if (is_swapped_) std::ranges::reverse(bytes);
  return std::bit_cast<Value>(bytes);
}

GmshInput::GmshInput(Scanner& scanner) : scanner_(&scanner) {
  scanner.find_word();
  const double version = scanner.real("the format's version");
  const bool is_known = version == 4.1 || (version >= 2 && version <= 2.2);
  if (!is_known)
    refuse("version {:.1f} of Gmsh's format is not read; save it with -format msh41 or -format msh22", version);
  major_version_ = static_cast<int>(version);
  const std::int64_t mode = scanner.integer("0 for text or 1 for binary");
  if (mode != 0 && mode != 1) refuse("expected 0 for text or 1 for binary, not {}", mode);
  const std::int64_t data_size = scanner.integer("the size of the data");
  scanner.end_line();
  is_binary_ = mode == 1;
  if (!is_binary_) return;

  if (data_size != 8 && (data_size != 4 || major_version_ == 2))
    refuse("binary data of size {} is not read; save the mesh as text", data_size);
  has_wide_sizes_ = major_version_ == 4 && data_size == 8;
  const auto one = binary<std::int32_t>("the mark of the byte order");
  is_swapped_ = one == 1 << 24;
  if (one != 1 && !is_swapped_) refuse("the file is said to be binary, but lacks the mark of the byte order");
}

void GmshInput::start_record() {
  if (!is_binary_) scanner_->find_word();
}

void GmshInput::end_record() {
  if (!is_binary_) scanner_->end_line();
}

std::int64_t GmshInput::integer(std::string_view what) {
  if (is_binary_) return binary<std::int32_t>(what);
  const std::int64_t value = scanner_->integer(what);
  if (value != static_cast<std::int32_t>(value)) refuse("{} is too large for {}", value, what);
  return value;
}

std::int64_t GmshInput::size(std::string_view what) {
  if (!is_binary_) return scanner_->integer(what);
  if (has_wide_sizes_) return binary<std::int64_t>(what);
  return binary<std::uint32_t>(what);
}

std::int64_t GmshInput::count(std::string_view things) {
  const std::int64_t value = size(fmt::format("the number of {}", things));
  check_mesh_count(value, things);
  return value;
}

std::int64_t GmshInput::count_line(std::string_view things) {
  scanner_->find_word();
  const std::int64_t value = scanner_->integer(fmt::format("the number of {}", things));
  check_mesh_count(value, things);
  scanner_->end_line();
  return value;
}

double GmshInput::real(std::string_view what) { return is_binary_ ? binary<double>(what) : scanner_->real(what); }

// Unparsed, since Gmsh bounds an empty entity by the largest double, and rounds that up out of range.
void GmshInput::skip_reals(std::int64_t how_many, std::string_view what) {
  for (; how_many > 0; --how_many) {
    if (is_binary_) {
      binary<double>(what);
    } else if (scanner_->word().empty()) {
      scanner_->refuse_word({}, what);
    }
  }
}

}  // namespace sim::client
