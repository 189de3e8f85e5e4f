#include "client/input_files.h"

#include <deque>
#include <future>

#include "kernels/core/digest.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/field/digests.h"
#include "kernels/field/npy.h"
#include "proto/spec/messages.h"

namespace sim::client {
namespace {

constexpr std::size_t kFilesAtOnce = 4;

std::string digest_if_finite(ArraySource& source) {
  Hasher hasher;
  with_real(source.info().precision, [&]<class Real>(Real) {
    for_each_run<Real>(source, [&](std::int64_t first, std::span<const Real> run) {
      expect_finite(run, first, source.info().shape);
      hasher.add_bytes(std::as_bytes(run));
    });
  });
  return hasher.digest();
}

}  // namespace

InputFiles::InputFiles(v1::Problem& problem, const fs::path& folder) {
  spec::for_each<v1::InputField>(problem, [&](v1::InputField& input, const std::string& field) {
    if (!input.has_file()) return;
    const std::string file = input.file();
    if (file.empty() || file.find('\0') != std::string::npos) refuse("{}.file: {} is not a path", field, quote(file));
    const ArrayInfo info = within(field, [&] { return open_npy(folder / file)->info(); });
    *input.mutable_array() = spec::to_message(StoredArray{field, info});
    input.mutable_array()->set_source(file);
    inputs_.push_back({field, folder / file, input.mutable_array()});
  });
}

std::int64_t InputFiles::bytes() const {
  std::int64_t total = 0;
  for (const Input& input : inputs_) total += spec::from_message(*input.array).info.bytes();
  return total;
}

void InputFiles::expect_not_an_input(const fs::path& file) const {
  for (const Input& input : inputs_) {
    if (std::error_code dangling; fs::equivalent(file, input.path, dangling))
      fail(Reason::kAlreadyExists, "the results would replace {}, the input of {}; choose another --out", file.string(),
           input.field);
  }
}

std::unique_ptr<ArraySource> InputFiles::open(const StoredArray& array) const {
  const auto input = std::ranges::find(inputs_, array.digest, &Input::field);
  if (input == inputs_.end()) fail(Reason::kNotFound, "the array {} is on a server", quote(array.digest));
  return open_npy(input->path);
}

void InputFiles::read_digests() {
  for_each_in_parallel(
      [](const Input& input, ArraySource& source) { input.array->set_digest(digest_if_finite(source)); });
}

void InputFiles::upload(const rpc::RemoteArrays& server) {
  for_each_in_parallel([&](const Input& input, ArraySource& source) {
    try {
      server.upload(source, input.array->digest());
    } catch (const Error& error) {
      if (error.reason() == Reason::kCorruptData && digest_of(source) != input.array->digest())
        refuse("the file changed while it was being read");
      throw;
    }
  });
}

void InputFiles::for_each_in_parallel(const std::function<void(const Input&, ArraySource&)>& work) {
  std::deque<std::future<void>> tasks;
  for (const Input& input : inputs_) {
    if (tasks.size() == kFilesAtOnce) {
      tasks.front().get();
      tasks.pop_front();
    }
    tasks.push_back(std::async(std::launch::async, [&] {
      within(fmt::format("{} ({})", input.field, input.array->source()), [&] { work(input, *open_npy(input.path)); });
    }));
  }
  for (std::future<void>& task : tasks) task.get();
}

void rebase_files(v1::Problem& problem, const fs::path& from, const fs::path& to) {
  const fs::path old_base = fs::weakly_canonical(fs::current_path() / from);
  const fs::path new_base = fs::weakly_canonical(fs::current_path() / to);
  if (old_base == new_base) return;
  spec::for_each<v1::InputField>(problem, [&](v1::InputField& input, const std::string& /*field*/) {
    if (!input.has_file() || fs::path(input.file()).is_absolute()) return;
    const fs::path file = old_base / input.file();
    input.set_file((fs::relative(file.parent_path(), new_base) / file.filename()).lexically_normal().string());
  });
}

}  // namespace sim::client
