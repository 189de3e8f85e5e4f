#include "kernels/field/picture.h"

#include <gtest/gtest.h>

#include <cmath>

#include "kernels/field/colour_map.h"

namespace sim {
namespace {

template <class Value>
Picture draw(int nx, int ny, double cell_aspect, const Value& value) {
  std::vector<double> values;
  for (int y = 0; y < ny; ++y) {
    for (int x = 0; x < nx; ++x) values.push_back(value(x, y));
  }
  HostArray<double> field({ny, nx}, values);
  return draw_field(field, {1, cell_aspect});
}

std::pair<int, int> size_of(int nx, int ny, double cell_aspect) {
  const Picture picture = draw(nx, ny, cell_aspect, [](int, int) { return 0; });
  return {picture.width, picture.height};
}

// CIE L*, which the map was not built from.
double lightness(const Colour& colour) {
  const auto linear = [](double level) {
    return level <= 10 ? level / 255 / 12.92 : std::pow((level / 255 + 0.055) / 1.055, 2.4);
  };
  return 116 * std::cbrt(0.2126 * linear(colour[0]) + 0.7152 * linear(colour[1]) + 0.0722 * linear(colour[2])) - 16;
}

TEST(ColourMap, RisesEvenlyInLightness) {
  const ColourMap& map = perceptual_colour_map();
  const double mean_rise = (lightness(map[255]) - lightness(map[0])) / 15;
  EXPECT_GT(mean_rise, 5);
  for (int level = 17; level < 256; level += 17) {
    EXPECT_NEAR(lightness(map.at(level)) - lightness(map.at(level - 17)), mean_rise, 0.2 * mean_rise) << level;
  }
}

TEST(Picture, HasYUpwardAndXRightward) {
  const Picture picture = draw(8, 6, 1, [](int x, int y) { return (x >= 4 ? 1 : 0) + (y >= 3 ? 2 : 0); });
  EXPECT_EQ(picture.levels.front(), 170);
  EXPECT_EQ(picture.levels.at(picture.width - 1), 255);
  EXPECT_EQ(picture.levels.at(picture.levels.size() - picture.width), 0);
  EXPECT_EQ(picture.levels.back(), 85);
}

TEST(Picture, HasTheProportionsOfTheBoxWithinItsLimits) {
  EXPECT_EQ(size_of(1000, 600, 1), std::pair(1000, 600));
  EXPECT_EQ(size_of(256, 256, 1), std::pair(512, 512));
  EXPECT_EQ(size_of(50, 64, 32.0 / 48), std::pair(550, 469));
  EXPECT_EQ(size_of(300, 5000, 1), std::pair(128, 2048));
  EXPECT_EQ(size_of(100'000, 5, 1), std::pair(2048, 128));
}

TEST(Picture, AveragesTheCellsOfALargeGrid) {
  const Picture picture = draw(4096, 300, 1, [](int x, int) { return x < 4 ? x / 2 : x % 2; });
  EXPECT_EQ(picture.levels.at(0), 0);
  EXPECT_EQ(picture.levels.at(1), 255);
  EXPECT_EQ(picture.levels.at(1000), 128);
}

TEST(Picture, OfAUniformFieldIsUniform) {
  const Picture picture = draw(3001, 301, 1, [](int, int) { return 0.1; });
  EXPECT_EQ(std::ranges::count(picture.levels, 128), std::ssize(picture.levels));
}

TEST(Picture, OfAVolumeIsItsMiddleSlice) {
  std::vector<double> values(std::size_t{5} * 2 * 4, 100);
  std::ranges::copy(std::array{0, 1, 2, 3, 0, 1, 2, 3}, values.begin() + 16);
  HostArray<double> volume({5, 2, 4}, values);
  const Picture picture = draw_field(volume, {1, 1, 7});
  EXPECT_EQ(picture.width, 2 * picture.height);
  EXPECT_EQ(picture.levels.front(), 0);
  EXPECT_EQ(picture.levels.back(), 255);
}

TEST(Picture, OfALineIsItsGraphWithoutGaps) {
  for (const Shape& shape : {Shape{2}, Shape{2, 1}, Shape{1, 1, 2}}) {
    HostArray<double> step(shape, {0, 1});
    const Picture picture = draw_field(step, {1, 1, 1});
    const auto drawn = [&](int x, int y) { return picture.levels[y * picture.width + x] == 255; };
    EXPECT_TRUE(drawn(0, picture.height - 17) && drawn(picture.width - 1, 16));
    EXPECT_TRUE(drawn(picture.width / 2, picture.height / 2));
    EXPECT_FALSE(drawn(0, picture.height / 2));
  }
}

}  // namespace
}  // namespace sim
