#include "kernels/molecular/picture.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/field/drawing.h"
#include "kernels/molecular/views.h"

namespace sim::molecular {
namespace {

constexpr int kUsualSide = 768;
constexpr double kWantedRadius = 6;  // in pixels, as are the next two
constexpr double kLeastRadius = 1.5;
constexpr double kRim = 1;
constexpr int kRimLevel = 1;
constexpr int kLowestLevel = 32;  // which stands out from a rim

template <class Visit>
void for_each_row(ArraySource& array, const Visit& visit) {
  constexpr std::int64_t kRowsAtOnce = 8192;
  const std::int64_t count = array.info().shape.at(0);
  std::vector<double> run(3 * kRowsAtOnce);
  for (std::int64_t first = 0; first < count; first += kRowsAtOnce) {
    const std::int64_t rows = std::min(kRowsAtOnce, count - first);
    read_values(array, 3 * first, std::span(run).first(3 * rows));
    for (std::int64_t row = 0; row < rows; ++row)
      visit(static_cast<int>(first + row), Table<double>{run.data()}.at(row));
  }
}

// The ball that is nearest to the eye at each pixel.
struct Sight {
  float height = -HUGE_VALF;
  int row = -1;
  bool on_rim = false;
};

class Scene {
 public:
  Scene(const Problem& problem, const Picture& picture)
      : width_(picture.width),
        height_(picture.height),
        scales_{width_ / problem.atoms.box[0], height_ / problem.atoms.box[1]},
        scale_(std::min(scales_[0], scales_[1])),
        radius_(std::max(problem.potential.sigma / 2 * scale_, kLeastRadius)),
        sights_(picture.levels.size()) {}

  // A ball that crosses a side comes in at the other.
  void add(int row, const Vector<double>& at) {
    const double x = at.x * scales_[0];
    const double y = at.y * scales_[1];
    // A dump of a blow-up may have any position.
    if (!std::isfinite(x + y) || x < -1 || y < -1 || x > width_ + 1 || y > height_ + 1) return;
    for (int up = static_cast<int>(std::floor(y - radius_)); up < y + radius_; ++up) {
      for (int over = static_cast<int>(std::floor(x - radius_)); over < x + radius_; ++over) {
        const double squared = (over + 0.5 - x) * (over + 0.5 - x) + (up + 0.5 - y) * (up + 0.5 - y);
        if (squared >= radius_ * radius_) continue;
        const auto height = static_cast<float>(at.z * scale_ + std::sqrt(radius_ * radius_ - squared));
        Sight& sight = sights_[(height_ - 1 - (up + height_) % height_) * width_ + (over + width_) % width_];
        if (height > sight.height)
          sight = {height, row, radius_ > 3 * kRim && squared > (radius_ - kRim) * (radius_ - kRim)};
      }
    }
  }

  [[nodiscard]] const std::vector<Sight>& sights() const { return sights_; }

 private:
  int width_;
  int height_;
  std::array<double, 2> scales_;  // pixels a length
  double scale_;
  double radius_;
  std::vector<Sight> sights_;
};

}  // namespace

Picture draw_atoms(const Problem& problem, ArraySource& positions, ArraySource* vectors, int most_side) {
  const Atoms& atoms = problem.atoms;
  const double wanted = 2 * kWantedRadius * std::max(atoms.box[0], atoms.box[1]) / problem.potential.sigma;
  Picture picture =
      Proportions(atoms.box[1] / atoms.box[0])
          .blank_picture(static_cast<int>(std::min<double>(std::max<double>(wanted, kUsualSide), most_side)));
  picture.has_gaps = true;
  const Torus<double> torus(atoms.box);
  const auto in_box = [&](const Vector<double>& given) {
    Vector<double> at = given - Vector<double>::of(atoms.origin);
    torus.wrap(at);
    return at;
  };
  Scene scene(problem, picture);
  for_each_row(positions, [&](int row, const Vector<double>& at) { scene.add(row, in_box(at)); });

  std::vector<int> seen(scene.sights().size());
  std::ranges::transform(scene.sights(), seen.begin(), &Sight::row);
  std::ranges::sort(seen);
  seen.erase(std::ranges::unique(seen).begin(), seen.end());
  std::erase(seen, -1);
  std::vector<double> values;
  Summary range;
  for_each_row(vectors != nullptr ? *vectors : positions, [&](int row, const Vector<double>& given) {
    if (values.size() == seen.size() || seen[values.size()] != row) return;
    values.push_back(vectors != nullptr ? std::sqrt(given.squared()) : in_box(given).z);
    range.merge(Summary::of(values.back(), row));
  });
  set_scale(picture, range, kLowestLevel);
  std::ranges::transform(scene.sights(), picture.levels.begin(), [&](const Sight& sight) -> std::int64_t {
    if (sight.row < 0 || sight.on_rim) return sight.on_rim ? kRimLevel : 0;
    const double value = values[std::ranges::lower_bound(seen, sight.row) - seen.begin()];
    return level_of(picture, share_of(range, value, positions.info().precision));
  });
  return picture;
}

}  // namespace sim::molecular
