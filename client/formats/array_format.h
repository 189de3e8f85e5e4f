#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "kernels/core/file.h"
#include "kernels/field/array.h"

namespace sim::client {

enum class ArrayFormat : std::uint8_t { kNpy, kNpz, kHdf5, kTiff, kPng, kImageFolder, kTable };

/// By its ending, in either case. Any other file is taken for .npy.
ArrayFormat array_format_of(const fs::path& path);

/// ".npy, .npz, ...".
std::string list_array_endings();

constexpr bool is_picture(ArrayFormat format) {
  return format == ArrayFormat::kTiff || format == ArrayFormat::kPng || format == ArrayFormat::kImageFolder;
}

/// How to read a file.
struct ArrayChoice {
  std::string dataset{};
  std::optional<bool> top_first{};  ///< whether its first row has the highest y; by default, only in a picture
  Shape grid{};                     ///< that it is for, if any
};

}  // namespace sim::client
