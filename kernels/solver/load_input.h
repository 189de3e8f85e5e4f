#pragma once

#include "kernels/device/device_array.h"
#include "kernels/field/summary.h"
#include "kernels/formula/fill.h"
#include "kernels/solver/input_field.h"

namespace sim {

/// Puts the field into the back end's memory at `out`, refuses it unless it is finite, and returns its summary.
template <class Backend, class Real>
Summary load_input(Backend& backend, const InputField& input, const Grid& grid, const ArrayOpener& open_array,
                   Real* out) {
  if (const auto* tree = std::get_if<formula::Formula>(&input.source)) {
    formula::fill(backend, compile(*tree, input.seed, input.name), grid, out);
  } else {
    backend.upload(*open_input(input, grid, open_array), out);
  }
  const Summary summary = backend.reduce(grid.cell_count(), Summarise<Real>{out});
  if (!summary.finite()) {
    Real value = 0;
    backend.download(out + summary.first_non_finite, std::span(&value, 1));
    refuse_non_finite(input, grid, summary.first_non_finite, value, kPrecisionOf<Real>);
  }
  note_stage(backend, "input." + input.name, out, grid.shape());
  return summary;
}

}  // namespace sim
