#pragma once

#include "kernels/device/target.h"

namespace sim {

/// Queues a stable sort of two arrays in the back end's memory, by keys from 0 to `largest_key`.
void sort_by_key(CpuBackend& backend, int count, int largest_key, int* keys, int* values);
void sort_by_key(CudaBackend& backend, int count, int largest_key, int* keys, int* values);

}  // namespace sim
