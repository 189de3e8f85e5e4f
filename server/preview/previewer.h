#pragma once

#include <map>
#include <optional>
#include <string>

#include "kernels/solver/solver.h"
#include "proto/spec/painter.h"
#include "proto/spec/spec.h"
#include "sim/v1/preview.pb.h"
#include "sim/v1/problem.pb.h"

namespace sim {

/// Reduces a problem's fields for a screen: in its worker while it runs, and in the daemon once they are stored.
/// Borrows the problem. One thread at a time.
class Previewer {
 public:
  Previewer(const v1::Problem& problem, ArrayOpener open_array);

  /// With the view's defaults filled in, and nothing drawn. Refuses a field or slice that there is not.
  [[nodiscard]] v1::Preview outline(const std::string& field, std::optional<int> slice) const;

  /// Without the series.
  [[nodiscard]] v1::Preview draw(const v1::Preview::View& view, Instant now, FieldSet fields);

 private:
  [[nodiscard]] std::optional<v1::Preview::Curve> graph_of(const std::string& name, ArraySource& field) const;
  void paint(v1::Preview& preview, const FieldSet& fields);

  const v1::Problem& problem_;
  ArrayOpener open_array_;
  spec::Spec spec_;
  std::map<std::string, Shape> shapes_;
  std::optional<spec::Painter> painter_;  // made on first use, as it loads the mesh
};

}  // namespace sim
