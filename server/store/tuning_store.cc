#include "server/store/tuning_store.h"

#include <google/protobuf/util/json_util.h>
#include <spdlog/spdlog.h>

#include "kernels/core/fail.h"
#include "proto/spec/messages.h"

namespace sim {
namespace {

constexpr std::int64_t kMostFileBytes = 1 << 20;

auto key_of(const v1::KernelChoice& choice) {
  return std::tuple(choice.card(), choice.kernel(), choice.precision(), choice.size_class());
}

}  // namespace

TuningStore::TuningStore(fs::path file) : file_(std::move(file)) {
  try {
    if (!fs::exists(file_)) return;
    if (!google::protobuf::util::JsonStringToMessage(read_file(file_, kMostFileBytes), &contents_).ok())
      refuse("it is not a list of kernels");
  } catch (const std::exception& exception) {
    contents_.Clear();
    spdlog::warn("{} is ignored, and kernels will be tuned again: {}", file_.string(), exception.what());
  }
}

TuningStore::Choices TuningStore::all() const {
  const std::scoped_lock lock(mutex_);
  return contents_.kernels();
}

void TuningStore::remember(const Choices& choices) try {
  const std::scoped_lock lock(mutex_);
  Choices& kept = *contents_.mutable_kernels();
  bool changed = false;
  for (v1::KernelChoice choice : choices) {
    if (choice.source() != v1::KernelChoice::TUNED) continue;
    choice.clear_trials();
    const auto old = std::ranges::find_if(kept, [&](const auto& other) { return key_of(other) == key_of(choice); });
    if (old != kept.end()) kept.erase(old);
    if (kept.size() >= kMostChoices) kept.erase(kept.begin());
    kept.Add(std::move(choice));
    changed = true;
  }
  if (changed) write_file(file_, spec::to_json(contents_));
} catch (const std::exception& exception) {
  spdlog::warn("the tuned kernels are remembered only until the server stops: {}", exception.what());
}

}  // namespace sim
