#include "kernels/field/box.h"

#include "kernels/core/fail.h"

namespace sim {
namespace {

class BoxOf : public ArraySource {
 public:
  BoxOf(std::unique_ptr<ArraySource> whole, Box box)
      : ArraySource({whole->info().precision, box.count}), whole_(std::move(whole)), box_(std::move(box)) {
    for (std::size_t axis = sides().size(); axis-- > 0;) {
      run_ *= box_.count[axis];
      if (box_.count[axis] < sides()[axis]) break;
    }
  }

  void read(std::int64_t offset, std::span<std::byte> out) override {
    const std::int64_t width = value_bytes(info().precision);
    for (std::int64_t index = offset / width; !out.empty();) {
      const std::int64_t count = std::min(run_ - index % run_, std::ssize(out) / width);
      whole_->read(index_in_whole(index) * width, out.first(count * width));
      out = out.subspan(count * width);
      index += count;
    }
  }

 private:
  [[nodiscard]] const Shape& sides() const { return whole_->info().shape; }

  [[nodiscard]] std::int64_t index_in_whole(std::int64_t index) const {
    std::int64_t found = 0;
    std::int64_t stride = 1;
    for (std::size_t axis = sides().size(); axis-- > 0; stride *= sides()[axis]) {
      found += (box_.start[axis] + index % box_.count[axis]) * stride;
      index /= box_.count[axis];
    }
    return found;
  }

  std::unique_ptr<ArraySource> whole_;
  Box box_;
  std::int64_t run_ = 1;  // of values that are neighbours in the whole too
};

}  // namespace

std::unique_ptr<ArraySource> cut(std::unique_ptr<ArraySource> whole, Box box) {
  const Shape& sides = whole->info().shape;
  bool inside = box.start.size() == sides.size() && box.count.size() == sides.size();
  for (std::size_t axis = 0; inside && axis < sides.size(); ++axis)
    inside = box.start[axis] >= 0 && box.count[axis] > 0 && box.start[axis] + box.count[axis] <= sides[axis];
  if (!inside) {
    refuse("a box of {} values from {} does not lie within the shape {}", format_shape(box.count),
           format_shape(box.start), format_shape(sides));
  }
  return std::make_unique<BoxOf>(std::move(whole), std::move(box));
}

}  // namespace sim
