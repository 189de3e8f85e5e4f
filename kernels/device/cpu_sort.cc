#include <algorithm>
#include <numeric>
#include <vector>

#include "kernels/device/cpu_backend.h"
#include "kernels/device/sort.h"

namespace sim {

void sort_by_key(CpuBackend& backend, int count, int largest_key, int* keys, int* values) {
  const Timer timer("sort");
  backend.count_launch();
  std::vector<int> starts(largest_key + std::size_t{3});
  for (int index = 0; index < count; ++index) ++starts[keys[index] + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const std::vector<int> unsorted(values, values + count);
  for (int index = 0; index < count; ++index) values[starts[keys[index] + 1]++] = unsorted[index];
  for (int key = 0; key <= largest_key; ++key) std::fill(keys + starts[key], keys + starts[key + 1], key);
}

void sum_before_each(CpuBackend& backend, int count, const int* values, int* sums) {
  const Timer timer("scan");
  backend.count_launch();
  std::exclusive_scan(values, values + count, sums, 0);
}

}  // namespace sim
