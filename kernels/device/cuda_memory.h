#pragma once

// The GPU's memory, from a pool that keeps what one job frees for the next. All is in the order of the thread's stream.

#include <cstddef>

namespace sim {

/// Lets the pool keep up to a quarter of the card. A new context needs it again.
void open_gpu_pool();

void* allocate_on_gpu(std::size_t bytes);

/// Clears the memory first, so that no later job can find its contents.
void free_on_gpu(void* memory, std::size_t bytes) noexcept;

}  // namespace sim
