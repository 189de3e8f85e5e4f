#pragma once

#include "kernels/device/target.h"

namespace sim {

/// Queues a stable sort of two arrays in the back end's memory, by keys from 0 to `largest_key`.
void sort_by_key(CpuBackend& backend, int count, int largest_key, int* keys, int* values);
void sort_by_key(CudaBackend& backend, int count, int largest_key, int* keys, int* values);

/// Queues `sums[i] = values[0] + ... + values[i - 1]`, for each i below `count`.
void sum_before_each(CpuBackend& backend, int count, const int* values, int* sums);
void sum_before_each(CudaBackend& backend, int count, const int* values, int* sums);

}  // namespace sim
