#include <cmath>
#include <numbers>

#include "kernels/device/cuda_backend.cuh"
#include "kernels/device/cuda_compiler.h"
#include "kernels/device/tabulate.h"
#include "kernels/spectral/line_source.h"
#include "kernels/spectral/lines.h"

namespace sim::spectral {
namespace {

// As line_transform.cuh reads them.
template <class Real>
std::vector<fft::Complex<Real>> roots_for(int length) {
  std::vector<fft::Complex<Real>> roots(length);
  for (int span = 2; span < length; span *= 2) {
    for (int mode = 0; mode < span / 2; ++mode) {
      const long double angle = std::numbers::pi_v<long double> * mode / span;
      const fft::Complex<Real> root{static_cast<Real>(std::cos(angle)), static_cast<Real>(-std::sin(angle))};
      roots[span + mode] = root;
      roots[span + span / 2 + mode] = {root.im, -root.re};
    }
  }
  return roots;
}

std::string name_of(const Pass& pass) {
  std::string name;
  const auto add = [&](const std::string& part) { name += (name.empty() ? "" : " + ") + part; };
  const auto add_leg = [&](const std::optional<Leg>& leg) {
    if (leg) add(std::string(leg->direction == fft::Direction::kForward ? "forward " : "inverse ") + "xyz"[leg->axis]);
  };
  add_leg(pass.first);
  if (pass.action != nullptr) add(pass.axis == 0 ? "cells" : "modes");
  add_leg(pass.second);
  return name;
}

template <class Real>
class CudaLines final : public Lines {
 public:
  CudaLines(CudaBackend& backend, Plan& plan, const pointwise::Bindings<Real>& bindings, std::vector<LineShape> shapes)
      : backend_(backend),
        plan_(plan),
        bindings_(bindings),
        shapes_(std::move(shapes)),
        roots_(to_device(backend, roots_for<Real>(std::ranges::max(plan.grid().cells)))) {}

  std::function<void()> prepare(const Pass& pass) override {
    const int from = pass.first ? pass.first->from : *pass.carried;
    const int to = pass.second ? pass.second->to : *pass.carried;
    const Route route{bindings_.arrays[from], bindings_.arrays[to],   roots_.get(),
                      pass.first.has_value(), pass.action != nullptr, pass.second.has_value()};
    std::shared_ptr<Code> own;
    int moved = 2;
    if (pass.action != nullptr) {
      const pointwise::Kernel kernel = plan_.kernel_of(std::get<Assign>(*pass.action));
      own = load(pass.axis, LineSource(shapes_[pass.axis], kernel, *pass.carried));
      moved += kernel.arrays_moved(*pass.carried);
    }
    const double bytes = static_cast<double>(moved * plan_.grid().cell_count() * sizeof(Real));
    return [this, route, own, bytes, axis = pass.axis, name = name_of(pass)] {
      const Timer timer(name.c_str(), bytes);
      queue(own ? *own : *any_[axis], shapes_[axis], route);
    };
  }

  void complete() override {
    for (const LineShape& shape : shapes_) {
      if (!any_[shape.axis]) load(shape.axis, LineSource(shape));
    }
  }

 private:
  struct Route {
    const Real* from;
    Real* to;
    const fft::Complex<Real>* roots;
    bool first;
    bool formula;
    bool second;
  };

  struct Code {
    std::shared_ptr<CUkern_st> kernel;
    std::vector<std::uint64_t> formula;
  };

  std::shared_ptr<Code> load(int axis, const LineSource& source) {
    auto code = std::make_shared<Code>(Code{load_kernel(source.text, LineSource::kName, Contraction::kNone), {}});
    if (source.terms) {
      code->formula = source.terms->parameter_values(bindings_);
      for (const double value : source.terms->arguments) code->formula.push_back(std::bit_cast<std::uint64_t>(value));
    }
    code->formula.push_back(0);
    check_cuda(cudaFuncSetAttribute(static_cast<const void*>(code->kernel.get()),
                                    cudaFuncAttributeMaxDynamicSharedMemorySize, shapes_[axis].shared_bytes()),
               "load a transform");
    if (!any_[axis]) any_[axis] = code;
    return code;
  }

  void queue(Code& code, const LineShape& shape, Route route) {
    std::array<void*, 2> addresses = {&route, code.formula.data()};
    cudaLaunchKernel(static_cast<const void*>(code.kernel.get()), static_cast<unsigned>(shape.blocks()),
                     shape.threads(), addresses.data(), shape.shared_bytes(), backend_.stream());
    backend_.count_launch();
  }

  CudaBackend& backend_;
  Plan& plan_;
  pointwise::Bindings<Real> bindings_;
  std::vector<LineShape> shapes_;  // by axis
  CudaBackend::Buffer<fft::Complex<Real>> roots_;
  std::array<std::shared_ptr<Code>, 3> any_;
};

}  // namespace

template <class Real>
std::unique_ptr<Lines> make_lines(CudaBackend& backend, Plan& plan, const pointwise::Bindings<Real>& bindings) {
  const Grid& grid = plan.grid();
  std::vector<std::vector<LineShape>> by_axis;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    if (by_axis.emplace_back(line_shapes(grid, kPrecisionOf<Real>, axis, gpu_shared_bytes())).empty()) return nullptr;
  }
  std::vector<LineShape> chosen;
  for (const std::vector<LineShape>& shapes : by_axis) {
    Variants variants{std::string("transform along ") + "xyz"[chosen.size()], kPrecisionOf<Real>, grid.cells, {}};
    for (const LineShape& shape : shapes) variants.names.push_back(shape.name());
    chosen.push_back(shapes.at(choose_variant(variants)));
  }
  return std::make_unique<CudaLines<Real>>(backend, plan, bindings, std::move(chosen));
}

template std::unique_ptr<Lines> make_lines(CudaBackend&, Plan&, const pointwise::Bindings<float>&);
template std::unique_ptr<Lines> make_lines(CudaBackend&, Plan&, const pointwise::Bindings<double>&);

}  // namespace sim::spectral
