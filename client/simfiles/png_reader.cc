#include <png.h>

#include <array>
#include <set>

#include "client/simfiles/images.h"
#include "kernels/core/fail.h"

namespace sim::simfiles {
namespace {

class PngFile {
 public:
  explicit PngFile(const fs::path& path) : file_(path) {
    std::array<png_byte, 8> signature{};
    if (file_.size() >= std::ssize(signature)) file_.read(0, std::as_writable_bytes(std::span(signature)));
    if (png_sig_cmp(signature.data(), 0, signature.size()) != 0) refuse("is not a PNG file");
    const auto on_error = [](png_structp /*png*/, png_const_charp cause) { refuse("is damaged: {}", cause); };
    png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, [](png_structp, png_const_charp) {});
    info_ = png_create_info_struct(png_);
  }
  PngFile(const PngFile&) = delete;
  PngFile& operator=(const PngFile&) = delete;
  ~PngFile() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Page open() {
    png_set_read_fn(png_, this, [](png_structp png, png_bytep bytes, std::size_t count) {
      static_cast<PngFile*>(png_get_io_ptr(png))->take(std::as_writable_bytes(std::span(bytes, count)));
    });
    png_read_info(png_, info_);
    png_set_packing(png_);
    png_set_swap(png_);
    passes_ = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    return {png_get_image_width(png_, info_),
            png_get_image_height(png_, info_),
            {'u', png_get_bit_depth(png_, info_) / 8},
            [this](std::span<std::byte> out) { read(out); },
            label_colours()};
  }

 private:
  void take(std::span<std::byte> out) {
    if (offset_ + std::ssize(out) > file_.size()) refuse("is cut short, at {} bytes", file_.size());
    file_.read(offset_, out);
    offset_ += std::ssize(out);
  }

  void read(std::span<std::byte> out) {
    const std::size_t height = png_get_image_height(png_, info_);
    const std::size_t row_bytes = png_get_rowbytes(png_, info_);
    const std::size_t rows_kept = passes_ == 1 ? 1 : height;  // each pass of an interlaced file adds to every row
    std::vector<std::byte> rows(rows_kept * row_bytes);
    for (int pass = 1; pass <= passes_; ++pass) {
      for (std::size_t y = 0; y < height; ++y) {
        const std::span<std::byte> row = std::span(rows).subspan(y % rows_kept * row_bytes, row_bytes);
        png_read_row(png_, reinterpret_cast<png_bytep>(row.data()), nullptr);
        if (pass < passes_) continue;
        take_grey(row, png_get_channels(png_, info_), png_get_bit_depth(png_, info_) / 8,
                  out.subspan(y * (out.size() / height), out.size() / height));
      }
    }
    png_read_end(png_, nullptr);
    if (!palette().empty() && label_colours().empty()) apply_grey_palette(out);
  }

  [[nodiscard]] std::span<const png_color> palette() const {
    png_colorp colours = nullptr;
    int size = 0;
    if (png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE) png_get_PLTE(png_, info_, &colours, &size);
    return {colours, static_cast<std::size_t>(size)};
  }

  // Optimisers turn a grey picture into a palette of greys. Any other palette only colours labels.
  [[nodiscard]] std::string label_colours() const {
    const auto is_black = [](png_color colour) { return colour.red + colour.green + colour.blue == 0; };
    std::span<const png_color> used = palette();
    while (!used.empty() && is_black(used.back())) used = used.first(used.size() - 1);  // writers pad it
    std::string colours;
    std::set<png_byte> greys;
    for (const png_color colour : used) {
      colours += fmt::format("{} {} {},", colour.red, colour.green, colour.blue);
      if (colour.red == colour.green && colour.red == colour.blue) greys.insert(colour.red);
    }
    if (used.empty() && palette().size() > 1) return "0 0 0,";
    return greys.size() == used.size() ? "" : colours;
  }

  void apply_grey_palette(std::span<std::byte> indices) const {
    const std::span<const png_color> greys = palette();
    for (std::byte& index : indices) {
      if (std::to_integer<std::size_t>(index) >= greys.size()) refuse("is damaged: a pixel lies beyond its palette");
      index = std::byte{greys[std::to_integer<std::size_t>(index)].red};
    }
  }

  InputFile file_;
  std::int64_t offset_ = 0;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  int passes_ = 1;
};

}  // namespace

void visit_png(const fs::path& path, const PageVisitor& visit) { visit(PngFile(path).open()); }

}  // namespace sim::simfiles
