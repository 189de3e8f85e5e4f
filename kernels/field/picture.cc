#include "kernels/field/picture.h"

#include <png.h>

#include <cmath>
#include <numeric>
#include <utility>

#include "kernels/core/fail.h"
#include "kernels/core/portable.h"
#include "kernels/field/colour_map.h"
#include "kernels/field/drawing.h"
#include "kernels/field/summary.h"

namespace sim {
namespace {

constexpr std::int64_t kMinLongSide = 512;
constexpr int kGraphWidth = 1024;
constexpr int kGraphHeight = 384;
constexpr int kGraphMargin = 16;

Picture blank_picture(std::int64_t nx, std::int64_t ny, double cell_aspect, int most_side) {
  const Proportions proportions(cell_aspect * static_cast<double>(ny) / static_cast<double>(nx));
  // A whole number of pixels a cell along the long side, and at least one along the other.
  const auto [long_cells, short_cells] = proportions.is_tall() ? std::pair(ny, nx) : std::pair(nx, ny);
  const std::int64_t wanted =
      std::max<std::int64_t>(kMinLongSide, std::llround(static_cast<double>(short_cells) * proportions.elongation()));
  return proportions.blank_picture(
      static_cast<int>(std::min<std::int64_t>(most_side, long_cells * divide_up(wanted, long_cells))));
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

// Neighbouring values of an array, as an array of their own.
class Part : public ArraySource {
 public:
  Part(ArraySource& whole, std::int64_t first, Shape shape)
      : ArraySource({whole.info().precision, std::move(shape)}),
        whole_(whole),
        skipped_(first * value_bytes(info().precision)) {}

  void read(std::int64_t offset, std::span<std::byte> out) override { whole_.read(skipped_ + offset, out); }

 private:
  ArraySource& whole_;
  std::int64_t skipped_;
};

template <class Real>
std::vector<double> average(ArraySource& field, const Bins& columns, const Bins& rows) {
  std::vector<double> means(columns.count * rows.count);
  std::vector<std::pair<std::int64_t, double>> ends_and_weights(columns.count);
  for (std::int64_t column = 0; column < columns.count; ++column)
    ends_and_weights[column] = {columns.start(column + 1), 1 / columns.size(column)};
  for_each_run<Real>(field, [&](std::int64_t cell, std::span<const Real> values) {
    while (!values.empty()) {
      const std::int64_t row = rows.of(cell / columns.cells);
      const double row_weight = 1 / rows.size(row);
      std::int64_t x = cell % columns.cells;
      for (std::int64_t column = columns.of(x); column < columns.count && !values.empty(); ++column) {
        const auto [end, weight] = ends_and_weights[column];
        const auto run = values.first(std::min(end - x, std::ssize(values)));
        means[row * columns.count + column] += std::accumulate(run.begin(), run.end(), 0.0) * (row_weight * weight);
        values = values.subspan(run.size());
        x += std::ssize(run);
        cell += std::ssize(run);
      }
    }
  });
  return means;
}

Picture draw_plane(ArraySource& field, double cell_aspect, int most_side) {
  const Shape& shape = field.info().shape;
  Picture picture = blank_picture(shape[1], shape[0], cell_aspect, most_side);
  const Bins columns{shape[1], std::min<std::int64_t>(shape[1], picture.width)};
  const Bins rows{shape[0], std::min<std::int64_t>(shape[0], picture.height)};
  const std::vector<double> means =
      with_real(field.info().precision, [&]<class Real>(Real) { return average<Real>(field, columns, rows); });

  Summary range;
  for (const double mean : means) range.merge(Summary::of(mean, 0));
  set_scale(picture, range, 0);
  std::vector<std::uint8_t> line(picture.width);
  std::int64_t row = -1;
  auto out = picture.levels.begin();
  for (int y = picture.height - 1; y >= 0; --y) {
    if (const std::int64_t under = rows.under(y, picture.height); std::exchange(row, under) != under) {
      for (int x = 0; x < picture.width; ++x) {
        const double mean = means[row * columns.count + columns.under(x, picture.width)];
        line[x] = level_of(picture, share_of(range, mean, field.info().precision));
      }
    }
    out = std::ranges::copy(line, out).out;
  }
  return picture;
}

// Each column of pixels spans the values of its cells and of the cell before, so that the line has no gaps.
Picture draw_graph(ArraySource& field) {
  Picture picture{kGraphWidth, kGraphHeight, std::vector<std::uint8_t>(std::size_t{kGraphWidth} * kGraphHeight)};
  const Bins bins{field.info().count(), std::min<std::int64_t>(field.info().count(), kGraphWidth)};
  std::vector<Summary> spans(bins.count);
  Summary range;
  for_each_run<double>(field, [&](std::int64_t cell, std::span<const double> values) {
    for (const double value : values) spans[bins.of(cell++)].merge(Summary::of(value, 0));
  });
  for (const Summary& span : spans) range.merge(span);
  const auto row_of = [&](double value) {
    return kGraphMargin + static_cast<int>(std::lround((1 - share_of(range, value, field.info().precision)) *
                                                       (kGraphHeight - 1 - 2 * kGraphMargin)));
  };
  for (int x = 0; x < kGraphWidth; ++x) {
    const Summary& span = spans[bins.under(x, kGraphWidth)];
    const Summary& before = spans[bins.under(std::max(x - 1, 0), kGraphWidth)];
    for (int y = row_of(std::max(span.max, before.min)) - 1; y <= row_of(std::min(span.min, before.max)) + 1; ++y) {
      picture.levels[y * kGraphWidth + x] = 255;
    }
  }
  return picture;
}

}  // namespace

Picture draw_field(ArraySource& field, const std::array<double, 3>& spacing, int most_side) {
  const Shape& shape = field.info().shape;
  if (shape.empty() || shape.size() > 3 || value_count(shape) == 0)
    refuse("cannot draw an array of shape {}", format_shape(shape));
  std::vector<std::pair<std::int64_t, double>> axes;  // cells and spacing, x first
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (const std::int64_t cells = shape[shape.size() - 1 - axis]; cells > 1)
      axes.emplace_back(cells, spacing.at(axis));
  }
  if (axes.size() < 2) return draw_graph(field);
  const std::int64_t slice = axes.size() == 3 ? axes[2].first / 2 : 0;
  Part plane(field, slice * axes[1].first * axes[0].first, {axes[1].first, axes[0].first});
  return draw_plane(plane, axes[1].second / axes[0].second, most_side);
}

std::string as_png(const Picture& picture) {
  ColourMap colours = perceptual_colour_map();
  if (picture.has_gaps) colours[0] = {255, 255, 255};
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = picture.width;
  image.height = picture.height;
  image.format = PNG_FORMAT_RGB_COLORMAP;
  image.flags = PNG_IMAGE_FLAG_FAST;
  image.colormap_entries = colours.size();
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string encoded(size, '\0');
  if (png_image_write_to_memory(&image, encoded.data(), &size, 0, picture.levels.data(), 0, colours.data()) == 0) {
    fail(Reason::kInternal, "cannot make a PNG: {}", &image.message[0]);
  }
  encoded.resize(size);
  return encoded;
}

void write_png(const fs::path& path, const Picture& picture) { write_file(path, as_png(picture)); }

}  // namespace sim
