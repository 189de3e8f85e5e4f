#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/device/instruments.h"

namespace sim::testing {

/// Calls `run(name)` with all defaults and an empty name, and then once for every other variant of each kernel that its
/// solvers ask for, or for every `stride`th. Returns how often that was.
inline int for_each_variant(const std::function<void(const std::string& name)>& run, std::size_t stride = 1) {
  struct Forced : Tuning {
    std::size_t choose(const Variants& variants) override {
      if (kernel.empty()) offered.push_back(variants);
      return variants.kernel == kernel ? index : 0;
    }

    std::vector<Variants> offered;
    std::string kernel;
    std::size_t index = 0;
  } forced;
  const Install<Tuning> tuning(&Instruments::tuning, &forced);
  run("");
  int runs = 1;
  for (const Variants& variants : forced.offered) {
    forced.kernel = variants.kernel;
    for (forced.index = 1; forced.index < variants.names.size(); forced.index += stride, ++runs)
      run(variants.kernel + ": " + variants.names[forced.index]);
  }
  return runs;
}

}  // namespace sim::testing
