#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kernels/field/cuboid.h"
#include "kernels/ranks/network.h"

namespace sim {

/// Where a cuboid lies in memory, counted in values.
struct Layout {
  std::int64_t start = 0;
  std::int64_t row = 0;
  std::int64_t plane = 0;
  std::int64_t array = 0;  ///< what the start moves by for each further array, in a buffer that has several

  /// Within an array that holds `held`.
  static Layout in(const Cuboid& held, const Cuboid& part) {
    return {held.index_of(part.first), held.sides[0], std::int64_t{held.sides[0]} * held.sides[1]};
  }
  static Layout packed(std::int64_t start, const Extent& sides) {
    return {start, sides[0], std::int64_t{sides[0]} * sides[1]};
  }

  [[nodiscard]] SIM_INLINE std::int64_t row_at(int which_array, std::int64_t y, std::int64_t z) const {
    return start + which_array * array + y * row + z * plane;
  }
};

/// The same values in two places.
struct Move {
  Extent sides;
  Layout from;
  Layout to;
};

enum class Way : std::uint8_t { kThere, kBack };

/// One launch of copies between two arrays. Going back, it reads `to` and writes `from`.
struct Copying {
  void* from;
  void* to;
  Precision precision;
  Way way = Way::kThere;
  int array = 0;  ///< as in Layout
};

/// What ranks need of their device: memory, copies within it, and routes between those of different ranks. All is in
/// the order of the calling thread's queue.
class Carrier {
 public:
  using Memory = std::shared_ptr<std::byte[]>;
  /// Queues the copies.
  using Copies = std::function<void(const Copying&)>;

  Carrier() = default;
  Carrier(const Carrier&) = delete;
  Carrier& operator=(const Carrier&) = delete;
  virtual ~Carrier() = default;

  [[nodiscard]] virtual Memory allocate(std::int64_t bytes) = 0;
  virtual void upload(std::span<const std::byte> from, std::byte* to) = 0;
  /// Waits.
  virtual void download(const std::byte* from, std::span<std::byte> to) = 0;

  [[nodiscard]] virtual Copies prepare(std::vector<Move> moves) = 0;
  /// From those places to 0, 1 and so on. Going back, they must all differ.
  [[nodiscard]] virtual Copies prepare(std::vector<int> places) = 0;

  /// For messages in the device's memory.
  [[nodiscard]] virtual std::unique_ptr<Route> open_route() = 0;
};

/// In host memory, on all threads.
void copy_on_host(std::span<const Move> moves, const Copying& copying);

// A carrier borrows the network.
std::unique_ptr<Carrier> make_cpu_carrier(Network& network);

enum class GpuLink : std::uint8_t {
  kStaged,  ///< through pinned memory and the network
  kNccl,    ///< no two ranks may share a card
};

/// Whether NCCL's library can be opened.
bool has_nccl();

/// On the current GPU. All ranks must call it together, with the same link.
std::unique_ptr<Carrier> make_gpu_carrier(Network& network, GpuLink link);

}  // namespace sim
