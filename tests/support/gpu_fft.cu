#include "kernels/device/cuda_backend.cuh"
#include "tests/support/axis_by_axis.h"

namespace sim::testing {

template AxisByAxis<float> transform_axis_by_axis<CudaBackend>(const Extent&, const std::vector<float>&);
template AxisByAxis<double> transform_axis_by_axis<CudaBackend>(const Extent&, const std::vector<double>&);

}  // namespace sim::testing
