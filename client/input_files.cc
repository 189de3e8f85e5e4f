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

// It tells the server nothing of the folders here.
std::string placeholder_for(const std::string& path) {
  Hasher hasher;
  hasher.add_word(path);
  return "file:" + hasher.hex();
}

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

void InputFiles::add(v1::Problem& problem, const fs::path& folder) {
  spec::for_each<v1::InputField>(problem, [&](v1::InputField& input, const std::string& field) {
    if (!input.has_file()) return;
    const std::string file = input.file();
    if (file.empty() || file.find('\0') != std::string::npos) refuse("{}.file: {} is not a path", field, quote(file));
    const std::string path = (folder / file).string();
    if (!inputs_.contains(path))
      inputs_.emplace(path, Input{field, within(field, [&] { return open_npy(path)->info(); })});
    *input.mutable_array() = spec::to_message(StoredArray{placeholder_for(path), inputs_.at(path).info});
    input.mutable_array()->set_source(file);
    inputs_.at(path).arrays.push_back(input.mutable_array());
  });
}

std::int64_t InputFiles::bytes() const {
  std::int64_t total = 0;
  for (const auto& [path, input] : inputs_) total += input.info.bytes();
  return total;
}

void InputFiles::expect_not_an_input(const fs::path& file) const {
  for (const auto& [path, input] : inputs_) {
    if (std::error_code dangling; fs::equivalent(file, path, dangling))
      fail(Reason::kAlreadyExists, "the results would replace {}, the input of {}; choose another --out", file.string(),
           input.field);
  }
}

std::unique_ptr<ArraySource> InputFiles::open(const StoredArray& array) const {
  for (const auto& [path, input] : inputs_) {
    if (input.arrays.front()->digest() == array.digest) return open_npy(path);
  }
  fail(Reason::kNotFound, "the array {} is on a server", quote(array.digest));
}

void InputFiles::read_digests() {
  for_each_in_parallel([](const Input& input, ArraySource& source) {
    const std::string digest = digest_if_finite(source);
    for (v1::Array* array : input.arrays) array->set_digest(digest);
  });
}

void InputFiles::upload(const rpc::RemoteArrays& server) {
  for_each_in_parallel([&](const Input& input, ArraySource& source) {
    try {
      server.upload(source, input.arrays.front()->digest());
    } catch (const Error& error) {
      if (error.reason() == Reason::kCorruptData && digest_of(source) != input.arrays.front()->digest())
        refuse("the file changed while it was being read");
      throw;
    }
  });
}

void InputFiles::for_each_in_parallel(const std::function<void(const Input&, ArraySource&)>& work) {
  std::deque<std::future<void>> tasks;
  for (const auto& entry : inputs_) {
    if (tasks.size() == kFilesAtOnce) {
      tasks.front().get();
      tasks.pop_front();
    }
    tasks.push_back(std::async(std::launch::async, [&] {
      const Input& input = entry.second;
      within(fmt::format("{} ({})", input.field, input.arrays.front()->source()),
             [&] { work(input, *open_npy(entry.first)); });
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
