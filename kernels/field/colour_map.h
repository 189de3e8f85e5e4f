#pragma once

#include <array>
#include <cstdint>

namespace sim {

using Colour = std::array<std::uint8_t, 3>;  ///< sRGB
using ColourMap = std::array<Colour, 256>;

/// Dark violet through teal to yellow. Perceived lightness rises evenly, so it also reads in grey and without red.
const ColourMap& perceptual_colour_map();

}  // namespace sim
