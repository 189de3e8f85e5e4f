#include "server/worker/loader.h"

#include <omp.h>

#include "kernels/core/digest.h"
#include "kernels/core/portable.h"
#include "kernels/core/pulse.h"
#include "kernels/field/digests.h"
#include "proto/spec/sections.h"
#include "server/ranks/ranked_solver.h"

namespace sim {
namespace {

// Tuning takes seconds, so it is left to jobs of about a minute. A small grid's step costs as much as this one's.
constexpr double kUpdatesWorthTuning = 2e13;
constexpr std::int64_t kLeastCellsAStep = 1 << 20;

// One thread copies from the page cache at a fraction of the speed of the link to a GPU.
class ArrayFile : public ArraySource {
 public:
  ArrayFile(const fs::path& path, ArrayInfo info) : ArraySource(std::move(info)), file_(path) {}

  void read(std::int64_t offset, std::span<std::byte> out) override {
    const std::int64_t pieces = divide_up(std::ssize(out), kChunkBytes);
    bool failed = false;
#pragma omp parallel for if (pieces > 1) reduction(|| : failed)
    for (std::int64_t piece = 0; piece < pieces; ++piece) {
      const std::span<std::byte> rest = out.subspan(piece * kChunkBytes);
      try {
        file_.read(offset + piece * kChunkBytes, rest.first(std::min(std::ssize(rest), kChunkBytes)));
      } catch (const Error&) {
        failed = true;
      }
    }
    if (failed) throw Error(Reason::kCorruptData, "an input cannot be read");
    show_life();
  }

 private:
  InputFile file_;
};

std::vector<KernelChoice> remembered_in(const worker::v1::LeaseResponse& lease, const DeviceInfo& device) {
  std::vector<KernelChoice> choices;
  for (const v1::KernelChoice& known : lease.tunings()) {
    if (known.card() != device.name || lease.problem().tuning() == v1::Problem::NEVER) continue;
    choices.push_back(
        {known.kernel(), spec::read_precision(known.precision(), {}), known.size_class(), known.variant()});
  }
  return choices;
}

}  // namespace

Loader::Loader(const DaemonLink& daemon, const DeviceInfo& device, const worker::v1::LeaseResponse& lease,
               const spec::Spec& spec)
    : daemon_(daemon),
      device_(device),
      lease_(lease),
      spec_(spec),
      tuner_(remembered_in(lease, device)),
      array_folder_(lease.array_folder()) {}

std::unique_ptr<Solver> Loader::load(const std::function<void()>& tend) {
  const Install<Tuning> tuning(&Instruments::tuning, &tuner_);
  try {
    return make(tend);
  } catch (const Error& error) {
    if (array_folder_.empty() || (error.reason() != Reason::kCorruptData && error.reason() != Reason::kFileError))
      throw;
    array_folder_.clear();  // the daemon finds what is damaged, and sets it aside
    return make(tend);
  }
}

std::unique_ptr<Solver> Loader::make(const std::function<void()>& tend) const {
  const ArrayOpener open_array = std::bind_front(&Loader::open, this);
  if (!lease_.has_launch()) {
    const Target target{device_.kind, spec_.precision};
    return std::visit([&](const auto& model) { return make_solver(model, target, open_array); }, spec_.model);
  }
  // A worker of the CPU has its part of the threads, and one of a GPU has them all.
  const bool on_gpu = device_.kind == DeviceKind::kGpu;
  const int threads = omp_get_max_threads() * (on_gpu ? 1 : lease_.launch().device_ids_size());
  return std::make_unique<RankedSolver>(lease_.problem(), lease_.launch(), on_gpu ? v1::Device::GPU : v1::Device::CPU,
                                        threads, open_array, tend);
}

bool Loader::wants_tuning() const {
  const v1::Problem& problem = lease_.problem();
  if (problem.tuning() == v1::Problem::ALWAYS) return !tuner_.choices().empty();
  if (problem.tuning() == v1::Problem::NEVER || !tuner_.has_untuned()) return false;
  const auto cells = static_cast<double>(std::max(spec_.cell_count(), kLeastCellsAStep));
  return cells * static_cast<double>(spec_.known_steps() - lease_.checkpoint().step()) >= kUpdatesWorthTuning;
}

void Loader::tune(const std::function<bool()>& cancelled) {
  const Install no_timers(&Instruments::timers, nullptr);
  const bool asked = lease_.problem().tuning() == v1::Problem::ALWAYS;
  tuner_.tune([this] { return load(); }, asked ? Tuner::Effort::kAll : Tuner::Effort::kLikeliest, cancelled);
}

google::protobuf::RepeatedPtrField<v1::KernelChoice> Loader::choices() const {
  constexpr std::array kSources = {v1::KernelChoice::DEFAULT, v1::KernelChoice::REMEMBERED, v1::KernelChoice::TUNED};
  google::protobuf::RepeatedPtrField<v1::KernelChoice> messages;
  for (const KernelChoice& choice : tuner_.choices()) {
    v1::KernelChoice& message = *messages.Add();
    message.set_card(device_.name);
    message.set_kernel(choice.kernel);
    message.set_precision(choice.precision == Precision::kFloat32 ? v1::Problem::FLOAT32 : v1::Problem::FLOAT64);
    message.set_size_class(choice.size_class);
    message.set_variant(choice.variant);
    message.set_source(kSources.at(static_cast<std::size_t>(choice.source)));
    for (const auto& [variant, seconds, rejection] : choice.trials) {
      v1::KernelChoice::Trial& trial = *message.add_trials();
      trial.set_variant(variant);
      trial.set_seconds(seconds);
      trial.set_rejection(rejection);
    }
  }
  return messages;
}

std::unique_ptr<ArraySource> Loader::open(const StoredArray& array) const {
  if (array_folder_.empty()) return daemon_.arrays().open(array);
  return verified(std::make_unique<ArrayFile>(array_folder_ / digest_hex(array.digest), array.info), array.digest,
                  "an input does not match its digest");
}

}  // namespace sim
