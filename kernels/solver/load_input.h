#pragma once

#include "kernels/formula/fill.h"
#include "kernels/ranks/on_subdomain.h"
#include "kernels/solver/input_field.h"

namespace sim {

/// Puts this rank's share of the field, with its halo, into the back end's memory at `out`. Refuses the field unless
/// it is finite, and returns its summary.
template <class Backend, class Real>
Summary load_input(Backend& backend, const InputField& input, const Subdomain& domain, const ArrayOpener& open_array,
                   Real* out) {
  const Grid& grid = domain.whole();
  if (const auto* tree = std::get_if<formula::Formula>(&input.source)) {
    formula::fill(backend, compile(*tree, input.seed, input.name), grid, domain.window(), out);
  } else {
    upload_field(backend, domain, *open_input(input, grid, open_array), out);
  }
  const Summary summary = reduce_over(backend, domain, Summarise<Real>{out});
  if (!summary.finite()) {
    Real value = 0;
    read_values(*open_field(backend, domain, out), summary.first_non_finite, std::span(&value, 1));
    refuse_non_finite(input, grid, summary.first_non_finite, value, kPrecisionOf<Real>);
  }
  note_stage(backend, "input." + input.name, out, domain);
  return summary;
}

template <class Backend, class Real>
Summary load_input(Backend& backend, const InputField& input, const Grid& grid, const ArrayOpener& open_array,
                   Real* out) {
  return load_input(backend, input, Subdomain(grid), open_array, out);
}

}  // namespace sim
