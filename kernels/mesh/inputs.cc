#include "kernels/mesh/inputs.h"

#include <algorithm>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/device/devices.h"
#include "kernels/formula/at_points.h"

namespace sim::mesh {

std::vector<double> values_at(const InputField& input, std::span<const Point> points, const ArrayOpener& open_array,
                              double time) {
  if (const auto* tree = std::get_if<formula::Formula>(&input.source))
    return formula::evaluate_at(compile(formula::bind(*tree, {{"t", time}}), input.seed, input.name), points);
  const Grid list{1, {static_cast<int>(points.size()), 1, 1}};
  const std::unique_ptr<ArraySource> array = open_input(input, list, open_array);
  std::vector<double> values(array->info().count());
  read_values(*array, 0, std::span(values));
  return values;
}

void expect_host_memory(std::int64_t needed) {
  if (const std::int64_t available = free_host_bytes(); needed > available) {
    fail(Reason::kOutOfMemory, "mesh: preparing it needs {} of the host's memory, and {} are free", format_size(needed),
         format_size(available));
  }
}

}  // namespace sim::mesh
