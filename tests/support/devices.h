#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string>

#include "kernels/core/process.h"
#include "kernels/device/devices.h"

namespace sim {

inline std::ostream& operator<<(std::ostream& out, Target target) {
  return out << (target.device == DeviceKind::kGpu ? "Gpu" : "Cpu")
             << (target.precision == Precision::kFloat32 ? "Float32" : "Float64");
}

}  // namespace sim

namespace sim::testing {

/// For SetUp(): skips the test without a GPU, or fails it if SIM_REQUIRE_GPU is set.
inline void need_gpu() {
  static const GpuSurvey kSurvey = survey_gpus();
  if (!kSurvey.gpus.empty()) return;
  if (environment_variable("SIM_REQUIRE_GPU")) FAIL() << "no GPU: " << kSurvey.why_none;
  GTEST_SKIP() << "no GPU: " << kSurvey.why_none;
}

/// One test body for both back ends and both precisions.
class OnTarget : public ::testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    if (GetParam().device == DeviceKind::kGpu) need_gpu();
  }

  template <class Value>
  static Value by_precision(Value float32, Value float64) {
    return GetParam().precision == Precision::kFloat32 ? float32 : float64;
  }
};

inline auto float64_targets() {
  return ::testing::Values(Target{DeviceKind::kCpu, Precision::kFloat64},
                           Target{DeviceKind::kGpu, Precision::kFloat64});
}

inline auto all_targets() {
  return ::testing::Values(Target{DeviceKind::kCpu, Precision::kFloat32}, Target{DeviceKind::kCpu, Precision::kFloat64},
                           Target{DeviceKind::kGpu, Precision::kFloat32},
                           Target{DeviceKind::kGpu, Precision::kFloat64});
}

}  // namespace sim::testing
