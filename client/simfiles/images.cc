#include "client/simfiles/images.h"

#include <tuple>

#include "client/simfiles/readers.h"
#include "kernels/core/fail.h"

namespace sim::simfiles {
namespace {

using client::ArrayFormat;

// Its runs of digits, and between them the rest.
struct NumberedName {
  fs::path file;
  std::vector<double> numbers{};
  std::string rest{};
};

NumberedName split_name(const fs::path& file) {
  NumberedName name{file};
  for (const char letter : file.filename().string()) {
    if (letter < '0' || letter > '9') {
      name.rest += letter;
      continue;
    }
    if (!name.rest.ends_with('/')) {
      name.rest += '/';
      name.numbers.push_back(0);
    }
    name.numbers.back() = 10 * name.numbers.back() + (letter - '0');
  }
  return name;
}

// A second number may be a channel or a fraction, and a gap is a lost slice.
void expect_one_count(const std::vector<NumberedName>& names) {
  std::vector<double> first_steps;
  for (std::size_t index = 1; index < names.size(); ++index) {
    const NumberedName& before = names[index - 1];
    std::vector<double> steps(before.numbers.size());
    if (names[index].rest == before.rest)
      std::ranges::transform(names[index].numbers, before.numbers, steps.begin(), std::minus());
    if (index == 1) first_steps = steps;
    if (steps == first_steps && std::ranges::count(steps, 0) + 1 == std::ssize(steps)) continue;
    refuse("has {} and then {}; the names of a stack's files differ only in one number, which rises evenly",
           before.file.filename().string(), names[index].file.filename().string());
  }
}

std::vector<NumberedName> pictures_in(const fs::path& folder) {
  std::vector<NumberedName> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const bool is_hidden = entry.path().filename().string().starts_with('.');
    if (!is_hidden && !entry.is_directory() && client::is_picture(client::array_format_of(entry.path())))
      names.push_back(split_name(entry.path()));
  }
  if (names.empty()) refuse("is a folder with no TIFF or PNG files");
  std::ranges::sort(names, {}, [](const NumberedName& name) { return std::tie(name.numbers, name.file); });
  expect_one_count(names);
  return names;
}

void visit_pages(const fs::path& path, const PageVisitor& visit) {
  const ArrayFormat format = client::array_format_of(path);
  if (format != ArrayFormat::kImageFolder) {
    (format == ArrayFormat::kPng ? visit_png : visit_tiff)(path, visit);
    return;
  }
  for (const NumberedName& name : pictures_in(path))
    within(name.file.filename().string(), [&] { visit_pages(name.file, visit); });
}

std::string describe(const Page& page) {
  const char* whole = page.type.kind == 'u' ? "uint" : "int";
  return fmt::format("{} x {} pixels of {}{}", page.width, page.height, page.type.kind == 'f' ? "float" : whole,
                     8 * page.type.bytes);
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
    if (!first) first = Page{page.width, page.height, page.type, {}, page.label_colours};
    if (page.width != first->width || page.height != first->height || page.type != first->type)
      refuse("has {}, and the first has {}", describe(page), describe(*first));
    const auto [shorter, longer] = std::minmax(page.label_colours, first->label_colours);
    if (!longer.starts_with(shorter) || shorter.empty() != longer.empty())
      refuse("has another palette than those before it, so their labels may not agree; save all with one, or in grey");
    first->label_colours = std::string(longer);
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
