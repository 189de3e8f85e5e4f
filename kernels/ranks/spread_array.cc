#include "kernels/ranks/spread_array.h"

#include <algorithm>
#include <vector>

#include "kernels/ranks/exchange.h"

namespace sim {
namespace {

// A run of a field's values, as the ends of a row, the ends of a plane, and whole planes.
class Piece {
 public:
  Piece(const Extent& cells, std::int64_t first, std::int64_t count) : whole_{{}, cells}, first_(first) {
    const std::int64_t plane = std::int64_t{cells[0]} * cells[1];
    for (std::int64_t left = count; left > 0; left -= parts_.back().count()) {
      const Extent at = whole_.position(first + count - left);
      const auto up_to = [&](int axis, std::int64_t most) {
        return static_cast<int>(std::min<std::int64_t>(cells.at(axis) - at.at(axis), most));
      };
      if (at[0] > 0 || left < cells[0]) {
        parts_.push_back({at, {up_to(0, left), 1, 1}});
      } else if (at[1] > 0 || left < plane) {
        parts_.push_back({at, {cells[0], up_to(1, left / cells[0]), 1}});
      } else {
        parts_.push_back({at, {cells[0], cells[1], up_to(2, left / plane)}});
      }
    }
  }

  [[nodiscard]] std::vector<Cuboid> within(const Cuboid& cuboid) const {
    std::vector<Cuboid> found;
    for (const Cuboid& part : parts_) {
      if (const Cuboid both = part.overlap(cuboid); !both.empty()) found.push_back(both);
    }
    return found;
  }

  [[nodiscard]] Layout layout_of(const Cuboid& part) const {
    Layout layout = Layout::in(whole_, part);
    layout.start -= first_;
    return layout;
  }

 private:
  Cuboid whole_;
  std::int64_t first_;
  std::vector<Cuboid> parts_;
};

class Collected final : public ArraySource {
 public:
  Collected(Subdomain domain, ArrayInfo info, const void* values)
      : ArraySource(std::move(info)), domain_(std::move(domain)), values_(values) {}

  void read(std::int64_t offset, std::span<std::byte> out) override {
    for (std::int64_t done = 0; done < std::ssize(out); done += kPieceBytes)
      read_piece(offset + done, out.subspan(done, std::min(kPieceBytes, std::ssize(out) - done)));
  }

 private:
  [[nodiscard]] std::int64_t width() const { return value_bytes(info().precision); }

  void read_piece(std::int64_t offset, std::span<std::byte> out) const {
    const Piece piece(domain_.whole().cells, offset / width(), std::ssize(out) / width());
    Ranks& ranks = domain_.ranks();
    std::vector<std::byte> own = download(piece);
    std::vector<Message> sends;
    if (!own.empty()) sends.push_back(Ranks::message_of(0, std::span(own)));
    if (ranks.rank() != 0) {
      ranks.trade(sends, {});
      return;
    }

    std::vector<Move> moves;
    std::vector<Message> receives;
    std::int64_t values = 0;
    for (int peer = 0; peer < ranks.count(); ++peer) {
      const std::int64_t before = values;
      for (const Cuboid& part : piece.within(domain_.own_of(peer))) {
        moves.push_back({part.sides, Layout::packed(values, part.sides), piece.layout_of(part)});
        values += part.count();
      }
      if (values > before) receives.push_back({peer, nullptr, (values - before) * width()});
    }
    std::vector<std::byte> all(values * width());
    for (std::byte* next = all.data(); Message & message : receives)
      message.data = std::exchange(next, next + message.bytes);
    ranks.trade(sends, receives);
    copy_on_host(moves, {all.data(), out.data(), info().precision});
  }

  [[nodiscard]] std::vector<std::byte> download(const Piece& piece) const {
    std::vector<Move> moves;
    std::int64_t values = 0;
    for (const Cuboid& part : piece.within(domain_.own())) {
      moves.push_back({part.sides, Layout::packed(values, part.sides), Layout::in(domain_.held(), part)});
      values += part.count();
    }
    std::vector<std::byte> own(values * width());
    if (own.empty()) return own;
    Carrier& carrier = domain_.ranks().carrier();
    const Carrier::Memory packed = carrier.allocate(std::ssize(own));
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): going back only reads them
    carrier.prepare(std::move(moves))({packed.get(), const_cast<void*>(values_), info().precision, Way::kBack});
    carrier.download(packed.get(), own);
    return own;
  }

  Subdomain domain_;
  const void* values_;
};

}  // namespace

void spread(ArraySource& whole, const Subdomain& domain, Precision precision, void* values) {
  const Timer timer("upload", static_cast<double>(domain.count() * value_bytes(precision)));
  const std::vector<Image> images = images_of(domain.held(), domain.window().period);
  const std::int64_t count = whole.info().count();
  const std::int64_t most = std::min(count, kPieceBytes / value_bytes(Precision::kFloat64));
  Carrier& carrier = domain.ranks().carrier();
  const Carrier::Memory on_device = carrier.allocate(most * value_bytes(precision));
  with_real(precision, [&]<class Real>(Real) {
    std::vector<Real> run;
    for (std::int64_t first = 0; first < count; first += most) {
      run.resize(std::min(most, count - first));
      read_values(whole, first, std::span(run));
      const Piece piece(domain.whole().cells, first, std::ssize(run));
      std::vector<Move> moves;
      for (const auto& [there, in_grid] : images) {
        const Cuboid held = domain.held().seen_from(there.seen_from(in_grid.first).first);
        for (const Cuboid& part : piece.within(in_grid))
          moves.push_back({part.sides, piece.layout_of(part), Layout::in(held, part)});
      }
      if (moves.empty()) continue;
      carrier.upload(std::as_bytes(std::span(run)), on_device.get());
      carrier.prepare(std::move(moves))({on_device.get(), values, precision});
    }
  });
}

std::unique_ptr<ArraySource> collect(const Subdomain& domain, ArrayInfo info, const void* values) {
  return std::make_unique<Collected>(domain, std::move(info), values);
}

}  // namespace sim
