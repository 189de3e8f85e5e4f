#pragma once

// A spectral method as data: arrays, and routines of transforms and pointwise arithmetic on them. Writing a plan needs
// no device; a Machine runs it.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "kernels/fft/slabs.h"
#include "kernels/pointwise/kernel.h"

namespace sim::spectral {

using fft::Basis;
using pointwise::Expr;

/// What an array holds at the moment. Every array has room for either.
enum class Space : std::uint8_t { kCells, kModes };

/// In an expression, it stands for its value in each cell or mode. It starts as zeros.
struct Array : Expr {
  Array() = default;
  explicit Array(Expr leaf) : Expr(leaf) {}
  [[nodiscard]] int id() const { return static_cast<int>(term().id); }
};

/// A number that the host sets between runs.
struct Dial : Expr {
  Dial() = default;
  explicit Dial(Expr leaf) : Expr(leaf) {}
  [[nodiscard]] int id() const { return static_cast<int>(term().id); }
};

/// The stores are simultaneous.
struct Assign {
  Space space;
  std::vector<std::pair<Array, Expr>> stores;
};

// These are the operations of fft::Transform.
struct Forward {
  Basis basis;
  Array values;
  Array modes;
};
struct Inverse {
  Basis basis;
  Array modes;
  Array values;
};
struct MakeHermitian {
  Array modes;
};
struct Differentiate {
  Basis basis;
  int axis;
  Array from;
  Array to;
};

/// Adds one to a dial, on the device.
struct Count {
  Dial dial;
};

/// Sets two dials to an array's least and greatest value, on the device.
struct Extremes {
  /// Keeps the least value, and a dial's reading, from the first time that the array goes_negative(). It starts as 0.
  struct Alarm {
    Dial least;
    Dial reading;
    Dial of;
  };

  Array cells;
  Dial least;
  Dial greatest;
  std::optional<Alarm> alarm{};
};

using Action = std::variant<Assign, Forward, Inverse, MakeHermitian, Differentiate, Count, Extremes>;
using Routine = std::vector<Action>;

inline void append(Routine& routine, const Routine& more) { routine.insert(routine.end(), more.begin(), more.end()); }

/// A value for each position along one axis.
struct Table {
  int length;
  std::function<double(int)> value_at;
};

class Plan {
 public:
  Plan(fft::Slabs slabs, std::uint64_t seed, DeviceKind device);
  Plan(const Grid& grid, std::uint64_t seed, DeviceKind device) : Plan(fft::Slabs(grid, 1, nullptr), seed, device) {}

  /// The whole of it.
  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] const fft::Modes& modes() const { return modes_; }
  [[nodiscard]] std::uint64_t seed() const { return seed_; }
  [[nodiscard]] pointwise::Graph& graph() { return graph_; }
  [[nodiscard]] const fft::Slabs& slabs() const { return slabs_; }
  [[nodiscard]] const Subdomain& domain(Space space) const {
    return space == Space::kCells ? slabs_.cells : slabs_.modes;
  }
  /// Of this rank's share.
  [[nodiscard]] Extent extent(Space space) const { return domain(space).held().sides; }

  Array new_array() { return Array(graph_.array(array_count_++)); }
  /// An array with a name is a stage whenever an Assign or a transform writes it.
  Array new_array(const std::string& name) {
    names_[array_count_] = name;
    return new_array();
  }
  Dial new_dial() { return Dial(graph_.dial(dial_count_++)); }
  /// A constant that the code does not depend on.
  Expr argument(const std::string& name, double value) { return graph_.argument(name, value); }
  /// Forward transforms are multiplied by this to give coefficients.
  Expr normalisation() { return argument("normalisation", 1 / static_cast<double>(grid_.cell_count())); }

  /// A function of the position along an axis. Calls with one name give one table.
  Expr over_cells(const std::string& name, int axis, const std::function<double(int)>& value_at);
  /// The same over the modes, for a function of the wave, the axis and the index, as those of fft::Modes are.
  using OfMode = std::function<double(const fft::Modes&, fft::Wave, int, int)>;
  Expr over_modes(const std::string& name, const Basis& basis, int axis, const OfMode& value_at);
  /// The sum, or the product, of that over the axes.
  Expr sum_over_axes(const std::string& name, const Basis& basis, const OfMode& value_at);
  Expr product_over_axes(const std::string& name, const Basis& basis, const OfMode& value_at);

  Expr coordinate(int axis);
  Expr squared_wavenumber(const Basis& basis);
  Expr parseval_weight(const Basis& basis);

  /// Marks a function of the mode and of dials that seldom change. The CPU keeps it in an array, which
  /// coefficient_routine() fills. The GPU computes it where it is used, which is faster than reading it.
  Expr coefficient(Expr value);
  [[nodiscard]] Routine coefficient_routine() const;

  [[nodiscard]] pointwise::Kernel kernel_of(const Assign& assign);

  /// What the action writes that has a name.
  struct Stage {
    std::string name;
    Array array;
    Space space;
  };
  [[nodiscard]] std::vector<Stage> stages_of(const Action& action) const;

  [[nodiscard]] int array_count() const { return array_count_; }
  [[nodiscard]] int coefficient_count() const { return static_cast<int>(coefficients_.size()); }
  [[nodiscard]] int dial_count() const { return dial_count_; }
  [[nodiscard]] std::int64_t array_length() const;
  [[nodiscard]] const std::vector<Table>& tables() const { return tables_; }

 private:
  Expr table(const std::string& name, Space space, int axis, const std::function<double(int)>& value_at);

  fft::Slabs slabs_;
  Grid grid_ = slabs_.cells.whole();
  fft::Modes modes_{grid_};
  std::uint64_t seed_;
  DeviceKind device_;
  pointwise::Graph graph_;
  int array_count_ = 0;
  std::map<int, std::string> names_;  // by array
  int dial_count_ = 0;
  std::vector<Table> tables_;
  std::map<std::pair<std::string, int>, int> table_ids_;
  std::map<int, std::pair<Array, Expr>> coefficients_;  // by the index of their term
};

/// The routine with the second of each pair in place of the first, wherever it computes with that.
Routine substitute(Routine routine, const std::vector<std::pair<Expr, Expr>>& replacements);

}  // namespace sim::spectral
