#include "kernels/field/picture.h"

#include <png.h>

#include <cmath>
#include <numeric>

#include "kernels/core/fail.h"
#include "kernels/core/portable.h"
#include "kernels/field/colour_map.h"
#include "kernels/field/summary.h"

namespace sim {
namespace {

constexpr std::int64_t kMinLongSide = 512;
constexpr double kMaxElongation = 16;

Picture blank_picture(std::int64_t nx, std::int64_t ny, double cell_aspect) {
  const double box_aspect = cell_aspect * static_cast<double>(ny) / static_cast<double>(nx);
  const double aspect = std::clamp(box_aspect, 1 / kMaxElongation, kMaxElongation);
  // A whole number of pixels a cell along the long side, and at least one along the other.
  const double elongation = std::max(aspect, 1 / aspect);
  const auto [long_cells, short_cells] = aspect > 1 ? std::pair(ny, nx) : std::pair(nx, ny);
  const std::int64_t wanted =
      std::max<std::int64_t>(kMinLongSide, std::llround(static_cast<double>(short_cells) * elongation));
  const int long_side =
      static_cast<int>(std::min<std::int64_t>(kMaxPictureSide, long_cells * divide_up(wanted, long_cells)));
  const int short_side = static_cast<int>(std::lround(long_side / elongation));
  return {aspect > 1 ? short_side : long_side, aspect > 1 ? long_side : short_side,
          std::vector<std::uint8_t>(static_cast<std::size_t>(long_side) * short_side)};
}

// `cells` cut into `count` nearly equal runs.
struct Bins {
  std::int64_t cells;
  std::int64_t count;

  [[nodiscard]] std::int64_t of(std::int64_t cell) const { return cell * count / cells; }
  [[nodiscard]] std::int64_t start(std::int64_t bin) const { return divide_up(bin * cells, count); }
  [[nodiscard]] double size(std::int64_t bin) const { return static_cast<double>(start(bin + 1) - start(bin)); }
  [[nodiscard]] std::int64_t under(int pixel, int pixels) const {
    return (2 * pixel + 1) * count / (std::int64_t{2} * pixels);
  }
};

std::vector<double> average(ArraySource& field, const Bins& columns, const Bins& rows) {
  std::vector<double> means(columns.count * rows.count);
  for_each_run<double>(field, [&](std::int64_t cell, std::span<const double> values) {
    while (!values.empty()) {
      const std::int64_t row = rows.of(cell / columns.cells);
      const double row_size = rows.size(row);
      std::int64_t x = cell % columns.cells;
      for (std::int64_t column = columns.of(x); column < columns.count && !values.empty(); ++column) {
        const auto run = values.first(std::min(columns.start(column + 1) - x, std::ssize(values)));
        means[row * columns.count + column] += std::reduce(run.begin(), run.end()) / (row_size * columns.size(column));
        values = values.subspan(run.size());
        x += std::ssize(run);
        cell += std::ssize(run);
      }
    }
  });
  return means;
}

}  // namespace

Picture draw_field(ArraySource& field, double cell_aspect) {
  const Shape& shape = field.info().shape;
  if (shape.size() != 2 || value_count(shape) == 0) refuse("cannot draw an array of shape {}", format_shape(shape));
  Picture picture = blank_picture(shape[1], shape[0], cell_aspect);
  const Bins columns{shape[1], std::min<std::int64_t>(shape[1], picture.width)};
  const Bins rows{shape[0], std::min<std::int64_t>(shape[0], picture.height)};
  const std::vector<double> means = average(field, columns, rows);

  Summary range;
  for (const double mean : means) range.merge(Summary::of(mean, 0));
  // Averaging leaves a uniform field uneven by rounding, which must not be drawn as a pattern.
  const bool uniform = !(range.max - range.min > 1e-12 * range.largest_magnitude());
  auto level = picture.levels.begin();
  for (int y = picture.height - 1; y >= 0; --y) {
    const double* row = &means[rows.under(y, picture.height) * columns.count];
    for (int x = 0; x < picture.width; ++x) {
      const double share = uniform ? 0.5 : (row[columns.under(x, picture.width)] - range.min) / (range.max - range.min);
      *level++ = static_cast<std::uint8_t>(std::lround(255 * share));
    }
  }
  return picture;
}

void write_png(const fs::path& path, const Picture& picture) {
  const ColourMap& colours = perceptual_colour_map();
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = picture.width;
  image.height = picture.height;
  image.format = PNG_FORMAT_RGB_COLORMAP;
  image.colormap_entries = colours.size();
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string encoded(size, '\0');
  if (png_image_write_to_memory(&image, encoded.data(), &size, 0, picture.levels.data(), 0, colours.data()) == 0) {
    fail(Reason::kInternal, "{}: {}", path.string(), &image.message[0]);
  }
  write_file(path, std::string_view(encoded).substr(0, size));
}

}  // namespace sim
