#include "kernels/field/array.h"

#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <limits>

#include "kernels/core/fail.h"

namespace sim {

static_assert(std::endian::native == std::endian::little, "arrays are stored and sent as they lie in memory");

namespace {

template <class Real>
class ConvertedArray : public ArraySource {
 public:
  explicit ConvertedArray(std::unique_ptr<ArraySource> source)
      : ArraySource({kPrecisionOf<Real>, source->info().shape}), source_(std::move(source)) {}

  void read(std::int64_t offset, std::span<std::byte> out) override {
    values_.resize(out.size() / sizeof(Real));
    read_values(*source_, offset / std::int64_t{sizeof(Real)}, std::span(values_));
    copy_bytes(std::as_bytes(std::span(values_)), out);
  }

 private:
  std::unique_ptr<ArraySource> source_;
  std::vector<Real> values_;
};

}  // namespace

std::int64_t value_count(const Shape& shape) {
  if (shape.size() > kMaxAxes) refuse("{} axes are more than the limit of {}", shape.size(), kMaxAxes);
  std::int64_t count = 1;
  for (const std::int64_t side : shape) {
    if (side < 0) refuse("shape {} has a negative side", format_shape(shape));
    if (side > kMaxSide || (side > 0 && count > kMaxValues / side)) {
      refuse("shape {} is too large: the limits are 2^30 values a side and 2^40 in all", format_shape(shape));
    }
    count *= side;
  }
  return count;
}

Shape unravel(std::int64_t flat, const Shape& shape) {
  Shape position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    position[axis] = flat % shape[axis];
    flat /= shape[axis];
  }
  return position;
}

std::string format_shape(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

void expect_shape(const Shape& actual, const Shape& expected) {
  if (actual == expected) return;
  const bool transposed = actual == Shape(expected.rbegin(), expected.rend());
  refuse("shape is {}, expected {}{}", format_shape(actual), format_shape(expected),
         transposed ? "; it looks transposed (the last axis is x: save array.T)" : "");
}

template <class Real>
void read_values(ArraySource& source, std::int64_t first, std::span<Real> out) {
  with_real(source.info().precision, [&]<class Stored>(Stored) {
    const std::int64_t offset = first * std::int64_t{sizeof(Stored)};
    if constexpr (std::is_same_v<Stored, Real>) {
      source.read(offset, std::as_writable_bytes(out));
    } else {
      std::vector<Stored> stored(out.size());
      source.read(offset, std::as_writable_bytes(std::span(stored)));
      std::ranges::transform(stored, out.begin(), [](Stored value) { return static_cast<Real>(value); });
    }
  });
}

template void read_values(ArraySource&, std::int64_t, std::span<float>);
template void read_values(ArraySource&, std::int64_t, std::span<double>);

template <class Real>
void expect_finite(std::span<const Real> values, std::int64_t first, const Shape& shape) {
  int not_finite = 0;  // a search would not be vectorised
  for (const Real value : values)
    not_finite |= static_cast<int>(!(std::abs(value) <= std::numeric_limits<Real>::max()));
  if (not_finite == 0) return;
  const auto bad = std::ranges::find_if_not(values, [](Real value) { return std::isfinite(value); });
  refuse("{} at index {}; every value must be finite", std::isnan(*bad) ? "NaN" : "infinity",
         format_shape(unravel(first + (bad - values.begin()), shape)));
}

template void expect_finite(std::span<const float>, std::int64_t, const Shape&);
template void expect_finite(std::span<const double>, std::int64_t, const Shape&);

std::unique_ptr<ArraySource> in_precision(Precision precision, std::unique_ptr<ArraySource> source) {
  if (source->info().precision == precision) return source;
  return with_real(precision, [&]<class Real>(Real) -> std::unique_ptr<ArraySource> {
    return std::make_unique<ConvertedArray<Real>>(std::move(source));
  });
}

void for_each_chunk(ArraySource& source, const std::function<void(std::int64_t, std::span<const std::byte>)>& visit,
                    std::int64_t first) {
  const std::int64_t bytes = source.info().bytes();
  std::vector<std::byte> chunk;
  for (std::int64_t offset = first; offset < bytes; offset += kChunkBytes) {
    chunk.resize(std::min(kChunkBytes, bytes - offset));
    source.read(offset, chunk);
    visit(offset, chunk);
  }
}

}  // namespace sim
