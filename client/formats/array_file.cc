#include "client/formats/array_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "client/simfiles_call.h"
#include "kernels/core/fail.h"
#include "kernels/core/process.h"
#include "kernels/core/text.h"
#include "kernels/field/npy.h"

namespace sim::client {
namespace {

constexpr std::int64_t kMostBytesToUnpackUnasked = 64 << 20;

Descriptor nameless_file() {
  std::string name = fs::temp_directory_path() / "simctl-XXXXXX";
  Descriptor file(::mkostemp(name.data(), O_CLOEXEC));
  if (file.get() < 0) fail_with_errno(name);
  ::unlink(name.c_str());
  return file;
}

// A file's array as a .npy file.
class Unpacked {
 public:
  Unpacked(fs::path path, ArrayChoice choice) : path_(std::move(path)), choice_(std::move(choice)) {
    allow_many_open_files();  // a sweep may have a file a job
    // A table has to be read to its end for its shape.
    const bool is_table = array_format_of(path_) == ArrayFormat::kTable;
    unpack(kMostBytesToUnpackUnasked + (is_table ? 4 * size_or_zero(path_) : 0));
    info_ = open_npy(path_of(spool_))->info();
  }

  [[nodiscard]] const ArrayInfo& info() const { return info_; }

  std::unique_ptr<ArraySource> open_values() {
    const std::scoped_lock lock(mutex_);
    if (!has_values_) unpack(size_or_zero(path_of(spool_)));
    std::unique_ptr<ArraySource> values = open_npy(path_of(spool_));
    if (!has_values_ || values->info() != info_) refuse("{}: changed while it was being read", path_.string());
    return values;
  }

 private:
  void unpack(std::int64_t most_bytes) {
    const char* first_row = choice_.top_first == true ? "top" : "bottom";
    std::vector<std::string> words{"decode", fs::absolute(path_), std::to_string(most_bytes), choice_.dataset,
                                   choice_.top_first ? first_row : ""};
    for (const std::int64_t side : choice_.grid) words.push_back(std::to_string(side));
    Descriptor spool = nameless_file();
    within(path_.string(), [&] { SimfilesCall(words, {{kSpoolDescriptor, spool.get()}}).finish(); });
    spool_ = std::move(spool);
    has_values_ = size_or_zero(path_of(spool_)) <= most_bytes;
  }

  fs::path path_;
  ArrayChoice choice_;
  ArrayInfo info_;
  std::mutex mutex_;  // guards all below
  Descriptor spool_;
  bool has_values_ = false;
};

class UnpackedSource : public ArraySource {
 public:
  explicit UnpackedSource(std::shared_ptr<Unpacked> file) : ArraySource(file->info()), file_(std::move(file)) {}

  void read(std::int64_t offset, std::span<std::byte> out) override {
    if (!values_) values_ = file_->open_values();
    values_->read(offset, out);
  }

 private:
  std::shared_ptr<Unpacked> file_;
  std::unique_ptr<ArraySource> values_;
};

void expect_npy_whatever_its_ending(const fs::path& path) {
  try {
    open_npy(path);
  } catch (const Error& error) {
    if (error.reason() != Reason::kInvalidInput || lower_case(path.extension().string()) == ".npy") throw;
    refuse("{}: its ending names no format that is read; save it as one of {}", path.string(), list_array_endings());
  }
}

}  // namespace

ArrayFile::ArrayFile(const fs::path& path, ArrayChoice choice) {
  const ArrayFormat format = array_format_of(path);
  if (format != ArrayFormat::kImageFolder && InputFile(path).size() == 0) refuse("{}: is empty", path.string());
  if (!choice.dataset.empty() && format != ArrayFormat::kNpz && format != ArrayFormat::kHdf5)
    refuse("{}: only .npz and HDF5 files have datasets", path.string());
  if (choice.dataset.find('\0') != std::string::npos) refuse("{} is not the name of a dataset", quote(choice.dataset));
  if (format == ArrayFormat::kNpy) expect_npy_whatever_its_ending(path);
  if (format == ArrayFormat::kNpy && choice.top_first != true) {
    open_ = [path] { return open_npy(path); };
  } else {
    open_ = [file = std::make_shared<Unpacked>(path, std::move(choice))] {
      return std::make_unique<UnpackedSource>(file);
    };
  }
}

}  // namespace sim::client
