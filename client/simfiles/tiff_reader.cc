#include <tiffio.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <memory>

#include "client/simfiles/images.h"
#include "kernels/core/fail.h"
#include "kernels/core/parse_number.h"
#include "kernels/core/text.h"

namespace sim::simfiles {
namespace {

constexpr std::int64_t kSpareBytesInATile = 64 << 20;

std::string& first_tiff_error() {
  static std::string text;
  return text;
}

__attribute__((format(printf, 2, 0))) void keep_tiff_error(const char* /*module*/, const char* format, va_list values) {
  std::array<char, 400> text{};
  if (first_tiff_error().empty() && std::vsnprintf(text.data(), text.size(), format, values) > 0)
    first_tiff_error() = text.data();
}

[[noreturn]] void refuse_tiff() {
  refuse("is damaged or cut short{}{}", first_tiff_error().empty() ? "" : ": ", first_tiff_error());
}

template <class Value>
Value tag_of(TIFF* tiff, std::uint32_t tag, Value otherwise = {}) {
  TIFFGetField(tiff, tag, &otherwise);
  return otherwise;
}

class TiffPage {
 public:
  explicit TiffPage(TIFF* tiff)
      : tiff_(tiff),
        width_(tag_of<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH)),
        height_(tag_of<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH)),
        bits_(tag_of<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE, 1)),
        samples_(tag_of<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL, 1)),
        bytes_((bits_ + 7) / 8) {
    const int colours = tag_of<std::uint16_t>(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    const bool is_rgb = colours == PHOTOMETRIC_RGB && (samples_ == 3 || samples_ == 4);
    const bool is_planar = tag_of<std::uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    if (samples_ != 1 && (is_planar || bits_ < 8 || kind() != 'u' || (!is_rgb && samples_ != 2))) {
      refuse("has {} channels, and a field has one value a pixel; from tifffile, save with photometric=\"minisblack\"",
             samples_);
    }
    if (!std::has_single_bit(static_cast<unsigned>(bits_)) || bits_ > 64 || (kind() == 'f' && bits_ < 16))
      refuse("has {} bits a value; save it with 1, 2, 4, 8, 16, 32 or 64", bits_);
    if (tag_of<std::uint16_t>(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT) != ORIENTATION_TOPLEFT)
      refuse("has an Orientation tag, by which some programs turn it and others do not; save it without one");
    if (tag_of<std::uint32_t>(tiff, TIFFTAG_IMAGEDEPTH, 1) != 1) refuse("is a volume in one page; save it as a stack");
    if (width_ == 0 || height_ == 0) refuse_tiff();
  }

  [[nodiscard]] Page page() const {
    return {width_, height_, {kind(), bytes_}, [this](std::span<std::byte> out) { read(out); }};
  }

 private:
  [[nodiscard]] char kind() const {
    switch (tag_of<std::uint16_t>(tiff_, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT)) {
      case SAMPLEFORMAT_VOID:
      case SAMPLEFORMAT_UINT: return 'u';
      case SAMPLEFORMAT_INT: return 'i';
      case SAMPLEFORMAT_IEEEFP: return 'f';
      default: refuse("holds complex numbers; expected floats or integers");
    }
  }

  // A strip is a tile of the whole width.
  void read(std::span<std::byte> out) const {
    const bool tiled = TIFFIsTiled(tiff_) != 0;
    const std::int64_t across = tiled ? tag_of<std::uint32_t>(tiff_, TIFFTAG_TILEWIDTH) : width_;
    const std::int64_t down = tag_of<std::uint32_t>(tiff_, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, height_);
    const std::int64_t row_bytes = (across * samples_ * bits_ + 7) / 8;
    const std::int64_t size = tiled ? TIFFTileSize(tiff_) : TIFFStripSize(tiff_);
    if (across == 0 || down == 0 || size <= 0 || size > samples_ * std::ssize(out) + kSpareBytesInATile) refuse_tiff();
    std::vector<std::byte> tile(size);
    TIFFSetWarningHandler(keep_tiff_error);  // the JPEG and fax decoders only warn, and make up the rest
    for (std::int64_t top = 0, index = 0; top < height_; top += down) {
      const std::int64_t rows = std::min(down, height_ - top);
      for (std::int64_t left = 0; left < width_; left += across) {
        if ((tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff_, index++, tile.data(), size) < rows * row_bytes)
          refuse_tiff();
        for (std::int64_t y = 0; y < rows; ++y) {
          take_row(std::span(tile).subspan(y * row_bytes, row_bytes),
                   out.subspan(((top + y) * width_ + left) * bytes_, std::min(across, width_ - left) * bytes_));
        }
      }
    }
    TIFFSetWarningHandler(nullptr);
    if (!first_tiff_error().empty()) refuse_tiff();
  }

  void take_row(std::span<const std::byte> row, std::span<std::byte> out) const {
    if (bits_ >= 8) {
      take_grey(row, samples_, bytes_, out);
      return;
    }
    for (std::size_t x = 0; x < out.size(); ++x) out[x] = row[x * bits_ / 8] << (x * bits_ % 8) >> (8 - bits_);
  }

  TIFF* tiff_;
  std::int64_t width_;
  std::int64_t height_;
  int bits_;
  int samples_;
  int bytes_;
};

// ImageJ describes a stack in lines such as channels=2, and OME in attributes such as SizeC="2".
void expect_plain_stack(const std::string& description, std::int64_t pages) {
  const auto number = [&](std::string_view key) -> std::int64_t {
    const std::size_t start = description.find(key);
    if (start == std::string::npos) return 1;
    const std::string_view rest = std::string_view(description).substr(start + key.size());
    return parse_number<std::int64_t>(rest.substr(0, rest.find_first_of("\n\""))).value_or(1);
  };
  const bool is_imagej = description.starts_with("ImageJ=");
  if (is_imagej && number("\nimages=") > pages)
    refuse("lists {} of its {} images, as ImageJ does past 4 GiB; save it as an image sequence", pages,
           number("\nimages="));
  const std::int64_t channels = number(is_imagej ? "\nchannels=" : " SizeC=\"");
  const std::int64_t slices = number(is_imagej ? "\nslices=" : " SizeZ=\"");
  const std::int64_t frames = number(is_imagej ? "\nframes=" : " SizeT=\"");
  if (pages == 1 || (channels == 1 && std::min(slices, frames) == 1)) return;
  refuse(R"(has {}, {} and {}; save one channel at one time, from tifffile with metadata={{"axes": "ZYX"}})",
         count_of(channels, "channel"), count_of(slices, "slice"), count_of(frames, "frame"));
}

}  // namespace

void visit_tiff(const fs::path& path, const PageVisitor& visit) {
  TIFFSetWarningHandler(nullptr);
  TIFFSetErrorHandler(keep_tiff_error);
  if (const InputFile file(path); file.size() < 2 || (file.read_text(0, 2) != "II" && file.read_text(0, 2) != "MM"))
    refuse("is not a TIFF file");
  const std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(TIFFOpen(path.c_str(), "rm"), TIFFClose);
  if (!tiff) refuse_tiff();
  const std::string description = tag_of<const char*>(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, "");
  std::int64_t pages = 0;
  for (bool more = true; more;) {
    first_tiff_error().clear();
    more = TIFFLastDirectory(tiff.get()) == 0;
    const auto take = [&] { visit(TiffPage(tiff.get()).page()); };
    if ((tag_of<std::uint32_t>(tiff.get(), TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0)
      ++pages == 1 ? take() : within(fmt::format("page {}", pages), take);
    if (more && TIFFReadDirectory(tiff.get()) == 0) refuse_tiff();
  }
  expect_plain_stack(description, pages);
}

}  // namespace sim::simfiles
