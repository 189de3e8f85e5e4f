#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "kernels/device/cuda_backend.cuh"
#include "kernels/device/sort.h"

namespace sim {

void sort_by_key(CudaBackend& backend, int count, int largest_key, int* keys, int* values) {
  if (count == 0 || largest_key == 0) return;
  const Timer timer("sort");
  const auto spare = CudaBackend::allocate<int>(std::int64_t{2} * count);
  cub::DoubleBuffer<int> both_keys(keys, spare.get());
  cub::DoubleBuffer<int> both_values(values, spare.get() + count);
  std::size_t bytes = 0;
  const auto sort = [&](void* scratch) {
    const auto bits = static_cast<int>(std::bit_width<unsigned>(largest_key));
    check_cuda(
        cub::DeviceRadixSort::SortPairs(scratch, bytes, both_keys, both_values, count, 0, bits, backend.stream()),
        "sort");
  };
  sort(nullptr);  // only asks for the bytes
  sort(CudaBackend::allocate<std::byte>(bytes).get());
  backend.count_launch();
  if (both_keys.Current() != keys) backend.for_each(count, Copy<int>{both_keys.Current(), keys});
  if (both_values.Current() != values) backend.for_each(count, Copy<int>{both_values.Current(), values});
}

void sum_before_each(CudaBackend& backend, int count, const int* values, int* sums) {
  const Timer timer("scan");
  std::size_t bytes = 0;
  const auto scan = [&](void* scratch) {
    check_cuda(cub::DeviceScan::ExclusiveSum(scratch, bytes, values, sums, count, backend.stream()), "scan");
  };
  scan(nullptr);
  scan(CudaBackend::allocate<std::byte>(bytes).get());
  backend.count_launch();
}

}  // namespace sim
