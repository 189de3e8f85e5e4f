#pragma once

#include <string>
#include <vector>

#include "kernels/solver/solver.h"
#include "proto/rpc/remote_arrays.h"
#include "server/preview/curves.h"
#include "sim/v1/job.pb.h"

namespace sim {

/// A job's series so far.
class SeriesTable {
 public:
  SeriesTable() = default;
  SeriesTable(const v1::Series& stored, const rpc::RemoteArrays& arrays);

  [[nodiscard]] bool empty() const { return values_.empty(); }
  /// Without the step and the time.
  [[nodiscard]] std::vector<Scalar> last_row() const;

  void add_row(Instant now, const std::vector<Scalar>& row);
  [[nodiscard]] v1::Series store(const rpc::RemoteArrays& arrays) const;
  [[nodiscard]] Curves plot(bool against_time) const;

 private:
  [[nodiscard]] Shape shape() const { return {std::ssize(values_) / std::ssize(columns_), std::ssize(columns_)}; }

  std::vector<std::string> columns_ = {"step", "time"};
  std::vector<double> values_;
};

}  // namespace sim
