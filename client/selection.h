#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "kernels/field/box.h"
#include "kernels/field/grid.h"
#include "sim/v1/job.pb.h"

namespace sim::client {

/// Which of a job's fields, snapshots and cells to fetch.
class Selection {
 public:
  /// Everything.
  Selection() = default;
  /// From the values of --field, --step and --slice. Refuses what the problem cannot have.
  Selection(const v1::Problem& problem, const std::vector<std::string>& fields, const std::vector<std::string>& steps,
            const std::vector<std::string>& slices);

  [[nodiscard]] bool is_everything() const { return fields_.empty() && !names_steps() && cuts_.empty(); }
  [[nodiscard]] bool has_field(const std::string& name) const { return fields_.empty() || fields_.contains(name); }

  [[nodiscard]] bool names_fields() const { return !fields_.empty(); }
  [[nodiscard]] bool names_steps() const { return last_ || !steps_.empty(); }
  [[nodiscard]] bool names_last() const { return last_; }
  [[nodiscard]] bool has_snapshot(std::int64_t step) const { return !names_steps() || steps_.contains(step); }
  [[nodiscard]] bool has_final_fields(const v1::Job& job) const { return last_ || has_snapshot(job.progress().step()); }
  /// Whether nothing after this step is wanted.
  [[nodiscard]] bool ends_by(std::int64_t step) const { return names_steps() && !last_ && *steps_.rbegin() <= step; }
  /// Refuses a step that it names, and that is not among those that the job `has`.
  void expect_steps(const std::set<std::int64_t>& has) const;

  /// "z=32", or "y=4,z=32". Empty if the fields are whole.
  [[nodiscard]] std::string slice() const;
  [[nodiscard]] Box box_in(const Shape& shape) const;
  /// Without the sliced axes.
  [[nodiscard]] Shape shape_left(const Shape& shape) const;
  [[nodiscard]] std::array<double, 3> spacing_left(const std::array<double, 3>& spacing) const;
  /// With one cell along each sliced axis.
  [[nodiscard]] Grid part_of(Grid grid) const;

 private:
  void add_step(const std::string& text);
  void add_slice(const std::string& text, const std::map<std::string, Shape>& shapes);

  std::set<std::string> fields_;
  std::set<std::int64_t> steps_;
  bool last_ = false;
  std::map<std::size_t, std::int64_t> cuts_;  // by axis, from x
};

}  // namespace sim::client
