#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace sim {

enum class Precision : std::uint8_t { kFloat32, kFloat64 };

template <class Real>
constexpr Precision kPrecisionOf = std::is_same_v<Real, float> ? Precision::kFloat32 : Precision::kFloat64;

constexpr std::int64_t value_bytes(Precision precision) { return precision == Precision::kFloat32 ? 4 : 8; }
constexpr const char* precision_name(Precision precision) {
  return precision == Precision::kFloat32 ? "float32" : "float64";
}

/// Returns `action(Real{})`, where Real is float or double.
template <class Action>
decltype(auto) with_real(Precision precision, const Action& action) {
  return precision == Precision::kFloat32 ? action(float{}) : action(double{});
}

/// NumPy's order: the last axis varies fastest.
using Shape = std::vector<std::int64_t>;

constexpr std::int64_t kMaxSide = std::int64_t{1} << 30;
constexpr std::int64_t kMaxValues = std::int64_t{1} << 40;
constexpr std::size_t kMaxAxes = 8;

/// The number of values. Refuses a negative side, and a shape past the limits above.
std::int64_t value_count(const Shape& shape);

/// The position of the `flat`th value along each axis.
Shape unravel(std::int64_t flat, const Shape& shape);

/// "(64, 50)".
std::string format_shape(const Shape& shape);

/// Refuses unequal shapes, and says so if one looks like the other transposed.
void expect_shape(const Shape& actual, const Shape& expected);

struct ArrayInfo {
  Precision precision = Precision::kFloat64;
  Shape shape;

  [[nodiscard]] std::int64_t count() const { return value_count(shape); }
  [[nodiscard]] std::int64_t bytes() const { return count() * value_bytes(precision); }
  bool operator==(const ArrayInfo&) const = default;
};

/// Arrays pass through memory this many bytes at a time.
constexpr std::int64_t kChunkBytes = 256 << 10;

/// An array that is read in pieces, from a file, a device or the network. One thread at a time.
class ArraySource {
 public:
  explicit ArraySource(ArrayInfo info) : info_(std::move(info)) {}
  ArraySource(const ArraySource&) = delete;
  ArraySource& operator=(const ArraySource&) = delete;
  virtual ~ArraySource() = default;

  [[nodiscard]] const ArrayInfo& info() const { return info_; }

  /// Little-endian values in C order, from byte `offset`. Whole values only; fastest from first to last.
  virtual void read(std::int64_t offset, std::span<std::byte> out) = 0;

 private:
  ArrayInfo info_;
};

/// Reads values from the `first`th on, converting them.
template <class Real>
void read_values(ArraySource& source, std::int64_t first, std::span<Real> out);

/// Refuses NaN or infinity among the values of an array from its `first`th on, giving the index.
template <class Real>
void expect_finite(std::span<const Real> values, std::int64_t first, const Shape& shape);

/// Calls `visit(offset, bytes)` on each piece of the array in turn, from byte `first` on.
void for_each_chunk(ArraySource& source, const std::function<void(std::int64_t, std::span<const std::byte>)>& visit,
                    std::int64_t first = 0);

/// Calls `visit(first, values)` on each piece of the array in turn, converted to Real.
template <class Real, class Visit>
void for_each_run(ArraySource& source, const Visit& visit) {
  const std::int64_t count = source.info().count();
  std::vector<Real> buffer(std::min<std::int64_t>(count, kChunkBytes / sizeof(Real)));
  for (std::int64_t first = 0; first < count; first += std::ssize(buffer)) {
    const std::span<Real> run(buffer.data(), std::min(std::ssize(buffer), count - first));
    read_values(source, first, run);
    visit(first, std::span<const Real>(run));
  }
}

/// Fills `out`. GCC 12's ranges::copy goes byte by byte from a const span.
inline void copy_bytes(std::span<const std::byte> from, std::span<std::byte> out) {
  std::copy_n(from.begin(), out.size(), out.begin());
}

/// An array in host memory.
template <class Real>
class HostArray : public ArraySource {
 public:
  HostArray(Shape shape, std::vector<Real> values)
      : ArraySource({kPrecisionOf<Real>, std::move(shape)}), values_(std::move(values)) {}

  void read(std::int64_t offset, std::span<std::byte> out) override {
    copy_bytes(std::as_bytes(std::span(values_)).subspan(offset), out);
  }

 private:
  std::vector<Real> values_;
};

/// The array in that precision, converted as it is read.
std::unique_ptr<ArraySource> in_precision(Precision precision, std::unique_ptr<ArraySource> source);

/// An array known by the digest of its bytes.
struct StoredArray {
  std::string digest;
  ArrayInfo info;
};

/// Arrays by the name of their field.
using FieldSet = std::map<std::string, std::unique_ptr<ArraySource>>;

using ArrayOpener = std::function<std::unique_ptr<ArraySource>(const StoredArray&)>;

}  // namespace sim
