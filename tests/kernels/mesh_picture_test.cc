#include <gtest/gtest.h>
#include <png.h>

#include <cmath>

#include "kernels/mesh/picture.h"
#include "tests/support/failures.h"
#include "tests/support/scratch_folder.h"

namespace sim::mesh {
namespace {

// From (0, 0) to (4, 2): a dented quadrilateral, and triangles of both orientations. The last point is unused.
Mesh dented_plate() {
  Mesh plate{2, {{0, 0, 0}, {4, 0, 0}, {4, 2, 0}, {0, 2, 0}, {2, 0.5, 0}, {2, 1.5, 0}, {99, 99, 0}}};
  plate.cells.add(std::array{0, 4, 1, 5});
  for (const auto& triangle : {std::array{0, 1, 4}, std::array{1, 5, 2}, std::array{2, 3, 5}, std::array{0, 3, 5}})
    plate.cells.add(triangle);
  plate.groups.push_back({"side"});
  plate.groups.back().faces.add(std::array{0, 3});
  return plate;
}

template <class Real = double, class Value>
Picture draw_plate(const Window& window, const Value& value) {
  const Mesh plate = dented_plate();
  std::vector<Real> values(plate.points.size());
  std::ranges::transform(plate.points, values.begin(), [&](const Point& point) { return value(point[0], point[1]); });
  HostArray<Real> field({std::ssize(values)}, values);
  return draw_points(plate, field, window);
}

TEST(MeshWindow, SurroundsTheGroupsWithinTheCells) {
  const Window near = window_around(dented_plate(), {"side"});
  EXPECT_EQ(near.low, (std::array{0.0, 0.0}));
  EXPECT_EQ(near.high, (std::array{1.2, 2.0}));
  EXPECT_EQ(window_around(dented_plate(), {}).high, (std::array{4.0, 2.0}));
}

TEST(MeshPicture, OfALinearFieldIsExactOverWhatIsInView) {
  const Picture picture = draw_plate({{1, 0.25}, {3, 1.25}}, [](double x, double y) { return x + 3 * y; });
  ASSERT_EQ(std::pair(picture.width, picture.height), std::pair(1024, 512));
  double worst = 0;
  for (int row = 0; row < 512; ++row) {
    for (int column = 0; column < 1024; ++column) {
      const double share = (column + 3.0 * (511 - row)) / (1023 + 3 * 511);
      worst = std::max(worst, std::abs(picture.levels[row * 1024 + column] - (1 + 254 * share)));
    }
  }
  EXPECT_LT(worst, 0.501);
}

TEST(MeshPicture, OfRoundingIsUniformAndHasNoCrackWhereSidesMeetPixels) {
  constexpr double kHalfPixel = 1.0 / 512;
  const Window window{{-kHalfPixel, kHalfPixel}, {4 - kHalfPixel, 2 + kHalfPixel}};
  const Picture picture = draw_plate<float>(window, [](double x, double /*y*/) { return x > 1 ? 1.0000002F : 1.0F; });
  EXPECT_EQ(std::ranges::count(picture.levels, 128), std::ssize(picture.levels));
}

TEST(MeshPicture, OfVectorsIsTheirMagnitude) {
  HostArray<double> field({7, 2}, {3, 4, -5, 0, 0, 5, 4, -3, 5, 0, 0, -5, 0, 0});
  const Picture picture = draw_points(dented_plate(), field, {{0, 1}, {4, 1.001}});
  EXPECT_EQ(std::ranges::count(picture.levels, 128), 1024 * 64);
}

TEST(MeshPicture, IsWhiteWhereThereIsNoCell) {
  const testing::ScratchFolder folder;
  const fs::path path = folder.path() / "plate.png";
  write_png(path, draw_plate({{-4, 0}, {4, 0.5}}, [](double x, double /*y*/) { return x; }));
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  ASSERT_NE(png_image_begin_read_from_file(&image, path.c_str()), 0);
  image.format = PNG_FORMAT_GRAY;
  std::vector<std::uint8_t> greys(PNG_IMAGE_SIZE(image));
  ASSERT_NE(png_image_finish_read(&image, nullptr, greys.data(), 0, nullptr), 0);
  EXPECT_EQ(std::ranges::count(greys, 255), 512 * 64);
  EXPECT_EQ(greys.front(), 255);
}

TEST(MeshPicture, RefusesAFieldOfAnotherMesh) {
  HostArray<double> field({2}, {0, 1});
  EXPECT_THAT(testing::failure_of([&] { draw_points(dented_plate(), field, {{0, 0}, {1, 1}}); }),
              testing::mentions("on a mesh of 7 points"));
}

}  // namespace
}  // namespace sim::mesh
