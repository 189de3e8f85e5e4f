#include "client/simfiles/readers.h"

#include <fmt/ranges.h>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::simfiles {

void decode(const fs::path& path, const client::ArrayChoice& choice, Spool& spool) {
  using client::ArrayFormat;
  const ArrayFormat format = client::array_format_of(path);
  switch (format) {
    case ArrayFormat::kNpy: read_npy(path, spool); break;
    case ArrayFormat::kNpz: read_npz(path, choice.dataset, spool); break;
    case ArrayFormat::kHdf5: read_hdf5(path, choice.dataset, spool); break;
    case ArrayFormat::kTable: read_table(path, choice.grid, spool); break;
    case ArrayFormat::kTiff:
    case ArrayFormat::kPng:
    case ArrayFormat::kImageFolder: read_images(path, choice.grid, spool); break;
  }
  if (choice.top_first.value_or(client::is_picture(format))) spool.reverse_rows();
}

std::string choose_dataset(const std::vector<std::string>& names, const std::string& wanted) {
  if (names.empty()) refuse("holds no arrays");
  if (wanted.empty() && names.size() == 1) return names.front();
  if (std::ranges::count(names, wanted) == 1) return wanted;
  if (std::ranges::count(names, wanted) > 1) refuse("holds several arrays with the name {}", quote(wanted));
  std::vector<std::string> quoted(names.size());
  std::ranges::transform(names, quoted.begin(), quote);
  const std::string listed = shorten(fmt::to_string(fmt::join(quoted, ", ")), 600);
  if (wanted.empty()) refuse("holds {} arrays, so name the dataset: {}", names.size(), listed);
  refuse("has no dataset {}; it holds {}", quote(wanted), listed);
}

Shape fit_to_grid(const Shape& shape, const Shape& grid) {
  const auto long_sides = [](Shape sides) {
    std::erase(sides, 1);
    return sides;
  };
  return !grid.empty() && long_sides(shape) == long_sides(grid) ? grid : shape;
}

}  // namespace sim::simfiles
