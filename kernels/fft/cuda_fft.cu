#include <cufft.h>
#include <cufftXt.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "kernels/device/cuda_backend.cuh"
#include "kernels/device/cuda_library.h"
#include "kernels/device/shelf.h"
#include "kernels/fft/fft.h"

namespace sim::fft {
namespace {

constexpr int kPlansKept = 16;

struct Cufft {
  CudaLibrary library{"cufft", CUFFT_VER_MAJOR};
  decltype(&cufftCreate) create = SIM_FIND(library, cufftCreate);
  decltype(&cufftDestroy) destroy = SIM_FIND(library, cufftDestroy);
  decltype(&cufftSetAutoAllocation) set_auto_allocation = SIM_FIND(library, cufftSetAutoAllocation);
  decltype(&cufftMakePlanMany64) make_plan = SIM_FIND(library, cufftMakePlanMany64);
  decltype(&cufftSetStream) set_stream = SIM_FIND(library, cufftSetStream);
  decltype(&cufftSetWorkArea) set_work_area = SIM_FIND(library, cufftSetWorkArea);
  decltype(&cufftXtExec) execute = SIM_FIND(library, cufftXtExec);
};

const Cufft& cufft() {
  static const Cufft kFunctions;
  return kFunctions;
}

void check(cufftResult status) {
  if (status == CUFFT_SUCCESS) return;
  if (status == CUFFT_ALLOC_FAILED) throw Error(Reason::kOutOfMemory, "cuFFT has too little memory for its plan");
  if (status == CUFFT_INVALID_SIZE || status == CUFFT_NOT_SUPPORTED) {
    throw Error(Reason::kInvalidInput,
                "grid.cells: cuFFT cannot transform this size; use even sides with small factors");
  }
  throw Error(Reason::kDeviceFault, "cuFFT failed with status " + std::to_string(status));
}

struct Batch {
  std::vector<long long> sides;  // slowest first
  long long count = 1;
  long long stride = 1;  // if more than 1, neighbouring transforms are interleaved

  bool operator==(const Batch&) const = default;
};

// A plan without a work area of its own.
class Plan {
 public:
  /// One that an earlier job has left, if there is one.
  static std::shared_ptr<Plan> borrow(cufftType type, const Batch& batch) {
    static auto& shelf = Shelf<std::pair<cufftType, Batch>, Plan>::make(kPlansKept);
    return shelf.borrow({type, batch}, 1, [&] { return std::make_unique<Plan>(type, batch); });
  }

  Plan(cufftType type, Batch batch) {
    check(cufft().create(&handle_.id.emplace()));
    check(cufft().set_auto_allocation(*handle_.id, 0));
    long long* const layout = batch.stride > 1 ? batch.sides.data() : nullptr;
    check(cufft().make_plan(*handle_.id, static_cast<int>(batch.sides.size()), batch.sides.data(), layout, batch.stride,
                            1, layout, batch.stride, 1, type, batch.count, &work_bytes_));
    check(cufft().set_stream(*handle_.id, CudaBackend::stream()));
  }

  [[nodiscard]] std::size_t work_bytes() const { return work_bytes_; }

  void run(void* from, void* to, Direction direction, void* work_area) const {
    check(cufft().set_work_area(*handle_.id, work_area));
    check(cufft().execute(*handle_.id, from, to, direction == Direction::kForward ? CUFFT_FORWARD : CUFFT_INVERSE));
  }

 private:
  struct Handle {
    Handle() = default;
    Handle(const Handle&) = delete;
    ~Handle() {
      if (id) cufft().destroy(*id);
    }
    std::optional<cufftHandle> id;
  };

  Handle handle_;
  std::size_t work_bytes_ = 0;
};

template <class Real>
class CudaFft final : public Fft<Real> {
 public:
  CudaFft(const Extent& cells, Axes axes) {
    const Timer timer("plan transform");
    if (axes == Axes::kZ) {
      const long long lines = count_of(half_spectrum(cells)) / cells[2];
      forward_ = inverse_ = Plan::borrow(kComplex, {{cells[2]}, lines, lines});
    } else {
      Batch batch{{}, axes == Axes::kAll ? 1 : cells[2]};
      for (int axis = axes == Axes::kAll ? 2 : 1; axis >= 0; --axis) {
        if (axis == 0 || cells[axis] > 1) batch.sides.push_back(cells[axis]);
      }
      forward_ = Plan::borrow(kToComplex, batch);
      inverse_ = Plan::borrow(kToReal, batch);
    }
    // The plans run in turn, so they share it.
    work_area_ = CudaBackend::allocate<std::byte>(std::max({forward_->work_bytes(), inverse_->work_bytes(), 1UL}));
  }

  void forward(Real* values, Complex<Real>* modes) override { run(*forward_, values, modes, Direction::kForward); }
  void inverse(Complex<Real>* modes, Real* values) override { run(*inverse_, modes, values, Direction::kInverse); }
  void along_z(Direction direction, Complex<Real>* modes) override { run(*forward_, modes, modes, direction); }

 private:
  static constexpr bool kSingle = std::is_same_v<Real, float>;
  static constexpr cufftType kToComplex = kSingle ? CUFFT_R2C : CUFFT_D2Z;
  static constexpr cufftType kToReal = kSingle ? CUFFT_C2R : CUFFT_Z2D;
  static constexpr cufftType kComplex = kSingle ? CUFFT_C2C : CUFFT_Z2Z;

  void run(const Plan& plan, void* from, void* to, Direction direction) const {
    plan.run(from, to, direction, work_area_.get());
  }

  CudaBackend::Buffer<std::byte> work_area_;
  std::shared_ptr<Plan> forward_;
  std::shared_ptr<Plan> inverse_;
};

}  // namespace

template <class Real>
std::unique_ptr<Fft<Real>> make_fft(CudaBackend& /*backend*/, const Extent& cells, Axes axes) {
  return std::make_unique<CudaFft<Real>>(cells, axes);
}

template std::unique_ptr<Fft<float>> make_fft(CudaBackend&, const Extent&, Axes);
template std::unique_ptr<Fft<double>> make_fft(CudaBackend&, const Extent&, Axes);

}  // namespace sim::fft
