#include "client/simfiles/images.h"

#include <cstring>

#include "client/simfiles/readers.h"
#include "kernels/core/fail.h"

namespace sim::simfiles {
namespace {

using client::ArrayFormat;

// In the order of their numbers, with or without leading zeros.
std::vector<fs::path> pictures_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const bool is_hidden = entry.path().filename().string().starts_with('.');
    if (!is_hidden && !entry.is_directory() && client::is_picture(client::array_format_of(entry.path())))
      files.push_back(entry.path());
  }
  if (files.empty()) refuse("is a folder with no TIFF or PNG files");
  std::ranges::sort(files, [](const fs::path& a, const fs::path& b) { return ::strverscmp(a.c_str(), b.c_str()) < 0; });
  const auto series_of = [](const fs::path& file) {
    std::string name = file.filename().string();
    std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
    return name;
  };
  for (const fs::path& file : files) {
    if (series_of(file) == series_of(files.front())) continue;
    refuse("has both {} and {}; the names of a stack's files differ only in their numbers",
           files.front().filename().string(), file.filename().string());
  }
  return files;
}

void visit_pages(const fs::path& path, const PageVisitor& visit) {
  const ArrayFormat format = client::array_format_of(path);
  if (format != ArrayFormat::kImageFolder) {
    (format == ArrayFormat::kPng ? visit_png : visit_tiff)(path, visit);
    return;
  }
  for (const fs::path& file : pictures_in(path)) within(file.filename().string(), [&] { visit_pages(file, visit); });
}

std::string describe(const Page& page) {
  return fmt::format("{} x {} pixels of {}{}", page.width, page.height,
                     page.type.kind == 'f' ? "float" : (page.type.kind == 'u' ? "uint" : "int"), 8 * page.type.bytes);
}

}  // namespace

void take_grey(std::span<const std::byte> pixels, int samples, int sample_bytes, std::span<std::byte> out) {
  if (samples == 1) {
    copy_bytes(pixels, out);
    return;
  }
  for (std::size_t at = 0; at < out.size(); at += sample_bytes) {
    const auto sample = [&](std::size_t index) {
      return pixels.subspan(at * samples + index * sample_bytes, sample_bytes);
    };
    if (samples >= 3 && !(std::ranges::equal(sample(0), sample(1)) && std::ranges::equal(sample(0), sample(2))))
      refuse("is in colour, and a field has one value a pixel; save it in greyscale, or with a palette of labels");
    if (samples % 2 == 0 && std::ranges::count(sample(samples - 1), std::byte{0xff}) != sample_bytes)
      refuse("has transparent pixels, which have no one value; save it without transparency");
    copy_bytes(sample(0), out.subspan(at, sample_bytes));
  }
}

void read_images(const fs::path& path, const Shape& grid, Spool& spool) {
  std::optional<Page> first;
  std::int64_t count = 0;
  const auto expect_like_first = [&](const Page& page) {
    if (!first) first = Page{page.width, page.height, page.type, {}};
    if (page.width != first->width || page.height != first->height || page.type != first->type)
      refuse("has {}, and the first has {}", describe(page), describe(*first));
  };
  visit_pages(path, [&](const Page& page) {
    expect_like_first(page);
    ++count;
  });
  if (!first) refuse("holds only thumbnails");
  const Shape shape = count == 1 ? Shape{first->height, first->width} : Shape{count, first->height, first->width};
  std::span<std::byte> room = spool.start(first->type, fit_to_grid(shape, grid));
  if (room.empty()) return;
  const std::size_t page_bytes = room.size() / count;
  visit_pages(path, [&](const Page& page) {
    expect_like_first(page);
    if (room.empty()) refuse("changed while it was being read");
    page.read(room.first(page_bytes));
    room = room.subspan(page_bytes);
  });
}

}  // namespace sim::simfiles
