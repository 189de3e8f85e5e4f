#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/transport/domain.h"

namespace sim::transport {

/// The inputs that may change with time, on the host, in the user's numbering. Borrows the problem and the domain.
class Forcing {
 public:
  /// Which of them have changed.
  struct Changes {
    bool flows = true;
    bool sources = true;
    bool given = true;
  };

  /// At the end of the first step. Refuses inputs that are not sound, and a steady problem that has no one answer.
  Forcing(const Problem& problem, const Domain& domain, const ArrayOpener& open_array);

  Changes move_to(double time);

  /// Of a flow that enters where no condition says what it brings.
  [[nodiscard]] std::optional<std::string> warning() const;

  std::vector<double> start;  ///< phi, by cell
  std::vector<double> flows;  ///< of volume through each face, in the direction of its area
  /// By cell: 0 where diffusion outweighs the flow twice, and up to 1 where the flow outweighs it twice.
  std::vector<double> dominances;
  std::vector<double> sources;  ///< by cell, times its size
  std::vector<double> given;    ///< by side: the value or the flux

 private:
  void read_flows(double time);
  void weigh_flows();
  [[nodiscard]] double largest_flow() const;
  void read_sources(double time, const ArrayOpener& open_array);
  void read_conditions(double time);
  void expect_one_answer() const;

  const Problem& problem_;
  const Domain& domain_;
  std::vector<double> flows_of_arrays_;
};

}  // namespace sim::transport
