#include "client/formats/array_format.h"

#include <fmt/ranges.h>

#include <array>
#include <ranges>

#include "kernels/core/text.h"

namespace sim::client {
namespace {

using enum ArrayFormat;

constexpr auto kArrayEndings = std::to_array<std::pair<std::string_view, ArrayFormat>>({{".npy", kNpy},
                                                                                        {".npz", kNpz},
                                                                                        {".h5", kHdf5},
                                                                                        {".hdf5", kHdf5},
                                                                                        {".hdf", kHdf5},
                                                                                        {".tif", kTiff},
                                                                                        {".tiff", kTiff},
                                                                                        {".png", kPng},
                                                                                        {".csv", kTable},
                                                                                        {".tsv", kTable},
                                                                                        {".txt", kTable},
                                                                                        {".dat", kTable}});

}  // namespace

ArrayFormat array_format_of(const fs::path& path) {
  if (std::error_code unreadable; fs::is_directory(path, unreadable)) return kImageFolder;
  const std::string ending = lower_case(path.extension().string());
  for (const auto& [known, format] : kArrayEndings) {
    if (known == ending) return format;
  }
  return kNpy;
}

std::string list_array_endings() { return fmt::to_string(fmt::join(std::views::keys(kArrayEndings), ", ")); }

}  // namespace sim::client
