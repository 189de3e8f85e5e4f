#include "kernels/field/colour_map.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sim {
namespace {

std::uint8_t encode_srgb(double linear) {
  linear = std::clamp(linear, 0.0, 1.0);
  const double encoded = linear <= 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
  return static_cast<std::uint8_t>(std::lround(255 * encoded));
}

// The matrices are those of Björn Ottosson's Oklab colour space (2020).
Colour from_oklch(double lightness, double chroma, double hue_degrees) {
  const double a = chroma * std::cos(hue_degrees * std::numbers::pi / 180);
  const double b = chroma * std::sin(hue_degrees * std::numbers::pi / 180);
  const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  return {encode_srgb(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
          encode_srgb(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
          encode_srgb(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

ColourMap make_colour_map() {
  ColourMap map{};
  for (std::size_t level = 0; level < map.size(); ++level) {
    const double t = static_cast<double>(level) / (map.size() - 1);
    const double chroma = 0.088 + 0.24 * (t - 0.38) * (t - 0.38);  // least around teal, where sRGB is narrowest
    map[level] = from_oklch(0.26 + 0.67 * t, chroma, 308 - 206 * t);
  }
  return map;
}

}  // namespace

const ColourMap& perceptual_colour_map() {
  static const ColourMap kMap = make_colour_map();
  return kMap;
}

}  // namespace sim
