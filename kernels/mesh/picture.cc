#include "kernels/mesh/picture.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "kernels/core/fail.h"
#include "kernels/field/drawing.h"

namespace sim::mesh {
namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();
constexpr Window kEmptyWindow{{kEndless, kEndless}, {-kEndless, -kEndless}};
constexpr double kWindowMargin = 0.6;
constexpr double kLeastLongSide = 1024;
constexpr double kPixelsAcrossCell = 2;

void widen(Window& window, const Mesh& mesh, Corners corners) {
  for (const int corner : corners) {
    for (int axis = 0; axis < 2; ++axis) {
      window.low[axis] = std::min(window.low[axis], mesh.points[corner][axis]);
      window.high[axis] = std::max(window.high[axis], mesh.points[corner][axis]);
    }
  }
}

void widen(Window& window, const Mesh& mesh, const Elements& elements) {
  for (int index = 0; index < elements.size(); ++index) widen(window, mesh, elements[index]);
}

double side_of(const Window& window, int axis) { return window.high[axis] - window.low[axis]; }

std::vector<int> cells_in_view(const Mesh& mesh, const Window& window) {
  std::vector<int> cells;
  for (int cell = 0; cell < mesh.cells.size(); ++cell) {
    Window box = kEmptyWindow;
    widen(box, mesh, mesh.cells[cell]);
    const auto meets = [&](int axis) {
      return box.low[axis] <= window.high[axis] && box.high[axis] >= window.low[axis];
    };
    if (meets(0) && meets(1)) cells.push_back(cell);
  }
  return cells;
}

std::vector<double> values_to_draw(ArraySource& field, std::int64_t count, const char* things) {
  const Shape& shape = field.info().shape;
  if (shape.empty() || shape.size() > 2 || shape[0] != count)
    refuse("cannot draw an array of shape {} on a mesh of {} {}", format_shape(shape), count, things);
  std::vector<double> values(count);
  if (shape.size() == 1) {
    read_values(field, 0, std::span(values));
    return values;
  }
  for_each_run<double>(field, [&](std::int64_t index, std::span<const double> components) {
    for (const double component : components) {
      double& magnitude = values[index++ / shape[1]];
      magnitude = std::hypot(magnitude, component);
    }
  });
  return values;
}

// The field's value at the centre of each pixel, row by row from the top; NaN where there is no cell.
class Canvas {
 public:
  Canvas(const Window& window, int width, int height)
      : window_(window),
        width_(width),
        height_(height),
        pixels_(static_cast<std::size_t>(width) * height, std::numeric_limits<double>::quiet_NaN()) {}

  [[nodiscard]] const std::vector<double>& pixels() const { return pixels_; }

  // Row by row, between the places where the row crosses the cell's sides: four of them, if it has a dent.
  template <class ValueAt>
  void paint(const Mesh& mesh, Corners corners, const ValueAt& value_at) {
    std::array<Sample, 4> outline{};
    const std::size_t count = corners.size();
    for (std::size_t place = 0; place < count; ++place)
      outline.at(place) = sample_at(mesh.points[corners[place]], value_at(corners[place]));
    const auto [top, bottom] = std::ranges::minmax(std::span(outline).first(count), {}, &Sample::y);
    for (int row = first_from(top.y, height_); row < first_from(bottom.y, height_); ++row) {
      crossings_.clear();
      for (std::size_t place = 0; place < count; ++place)
        add_crossing(outline[place], outline[(place + 1) % count], row);
      std::ranges::sort(crossings_, {}, &Sample::x);
      for (std::size_t left = 0; left + 1 < crossings_.size(); left += 2)
        fill(crossings_[left], crossings_[left + 1], row);
    }
  }

 private:
  struct Sample {
    double x;  // in pixels, whose centres are whole numbers
    double y;
    double value;
  };

  static int first_from(double position, int pixels) {
    return static_cast<int>(std::clamp<double>(std::ceil(position), 0, pixels));
  }

  [[nodiscard]] Sample sample_at(const Point& point, double value) const {
    return {(point[0] - window_.low[0]) / side_of(window_, 0) * width_ - 0.5,
            (window_.high[1] - point[1]) / side_of(window_, 1) * height_ - 0.5, value};
  }

  // Always from the top, so that the cells on both sides round alike and leave no crack.
  void add_crossing(Sample from, Sample to, double y) {
    if (from.y > to.y) std::swap(from, to);
    if (y < from.y || y >= to.y) return;
    const double share = (y - from.y) / (to.y - from.y);
    crossings_.push_back({std::lerp(from.x, to.x, share), y, std::lerp(from.value, to.value, share)});
  }

  void fill(const Sample& left, const Sample& right, int row) {
    const int end = first_from(right.x, width_);
    for (int column = first_from(left.x, width_); column < end; ++column)
      pixels_[row * width_ + column] = std::lerp(left.value, right.value, (column - left.x) / (right.x - left.x));
  }

  Window window_;
  int width_;
  int height_;
  std::vector<double> pixels_;
  std::vector<Sample> crossings_;
};

void colour_in(Picture& picture, const std::vector<double>& pixels, Precision precision) {
  Summary range;
  for (const double value : pixels) {
    if (std::isfinite(value)) range.merge(Summary::of(value, 0));
  }
  set_scale(picture, range, 1);
  std::ranges::transform(pixels, picture.levels.begin(), [&](double value) {
    return std::isfinite(value) ? level_of(picture, share_of(range, value, precision)) : std::uint8_t{0};
  });
  picture.has_gaps = true;
}

Picture draw(const Mesh& mesh, ArraySource& field, const Window& window, int most_side, bool by_cell) {
  if (mesh.dimensions != 2) refuse("cannot draw a mesh in {}D", mesh.dimensions);
  const double width = side_of(window, 0);
  const double height = side_of(window, 1);
  if (width <= 0 || height <= 0 || !std::isfinite(width + height))
    refuse("cannot draw a window of {:g} by {:g}", width, height);
  const std::vector<double> values = by_cell ? values_to_draw(field, mesh.cells.size(), "cells")
                                             : values_to_draw(field, std::ssize(mesh.points), "points");
  const std::vector<int> cells = cells_in_view(mesh, window);

  const Proportions proportions(height / width);
  const double cells_along = std::sqrt(static_cast<double>(cells.size()) * proportions.elongation());
  Picture picture = proportions.blank_picture(
      static_cast<int>(std::min<double>(std::max(kPixelsAcrossCell * cells_along, kLeastLongSide), most_side)));
  Canvas canvas(window, picture.width, picture.height);
  for (const int cell : cells)
    canvas.paint(mesh, mesh.cells[cell], [&](int point) { return values[by_cell ? cell : point]; });
  colour_in(picture, canvas.pixels(), field.info().precision);
  return picture;
}

}  // namespace

Window window_around(const Mesh& mesh, const std::vector<std::string>& groups) {
  Window whole = kEmptyWindow;
  widen(whole, mesh, mesh.cells);
  const std::set<std::string> names(groups.begin(), groups.end());
  Window window = kEmptyWindow;
  for (const Group& group : mesh.groups) {
    if (names.contains(group.name)) widen(window, mesh, group.faces);
  }
  const double margin = kWindowMargin * std::max(side_of(window, 0), side_of(window, 1));
  if (margin <= 0) return whole;
  for (int axis = 0; axis < 2; ++axis) {
    window.low[axis] = std::max(window.low[axis] - margin, whole.low[axis]);
    window.high[axis] = std::min(window.high[axis] + margin, whole.high[axis]);
  }
  return window;
}

Picture draw_points(const Mesh& mesh, ArraySource& field, const Window& window, int most_side) {
  return draw(mesh, field, window, most_side, /*by_cell=*/false);
}

Picture draw_cells(const Mesh& mesh, ArraySource& field, const Window& window, int most_side) {
  return draw(mesh, field, window, most_side, /*by_cell=*/true);
}

}  // namespace sim::mesh
