#pragma once

#include <functional>

#include "client/simfiles/spool.h"

namespace sim::simfiles {

/// One picture of a file.
struct Page {
  std::int64_t width;
  std::int64_t height;
  ItemType type;
  /// Fills in a value a pixel, from the top row down. Only once, and while the page is being visited.
  std::function<void(std::span<std::byte>)> read;
  std::string label_colours{};  ///< its palette, if its values are indices of that
};

using PageVisitor = std::function<void(const Page&)>;

void visit_png(const fs::path& path, const PageVisitor& visit);
void visit_tiff(const fs::path& path, const PageVisitor& visit);

/// Fills `out` from pixels of 1 or 3 samples, and then of 1 more for opacity if their number is even. Refuses colour
/// and transparency, which have no one value.
void take_grey(std::span<const std::byte> pixels, int samples, int sample_bytes, std::span<std::byte> out);

}  // namespace sim::simfiles
