#include "kernels/solver/archive.h"

#include "kernels/core/fail.h"

namespace sim {

void Archive::keep(const std::string& name, std::vector<double>& values) {
  std::int64_t count = std::ssize(values);
  keep(name + ".count", count);
  if (restoring_) {
    const std::unique_ptr<ArraySource> source = take(name, {Precision::kFloat64, {count}});
    values.resize(count);
    read_values(*source, 0, std::span(values));
  } else {
    state_.arrays[name] = std::make_unique<HostArray<double>>(Shape{count}, values);
  }
}

double Archive::number(const std::string& name) const {
  const auto found = state_.numbers.find(name);
  if (found == state_.numbers.end()) fail(Reason::kCorruptData, "it lacks the number {}", name);
  return found->second;
}

std::unique_ptr<ArraySource> Archive::take(const std::string& name, const ArrayInfo& expected) {
  auto entry = state_.arrays.extract(name);
  if (!entry || entry.mapped()->info() != expected) {
    fail(Reason::kCorruptData, "it lacks an array {} of {} with shape {}", name, precision_name(expected.precision),
         format_shape(expected.shape));
  }
  return std::move(entry.mapped());
}

}  // namespace sim
