#include "client/exports/hdf5_file.h"

#include <sys/socket.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <array>
#include <cerrno>

#include "kernels/core/error.h"
#include "kernels/core/process.h"

namespace sim::client {
namespace {

nlohmann::json dataset_record(const std::string& name, const char* kind, std::int64_t bytes, const Shape& shape) {
  return {{"name", name}, {"kind", kind}, {"bytes", bytes}, {"shape", shape}};
}

}  // namespace

Hdf5File::Hdf5File(fs::path path) : path_(std::move(path)), draft_(OutputFile::draft_beside(path_)) {
  auto [ours, theirs] = socket_pair(SOCK_STREAM);
  socket_ = std::move(ours);
  writer_.emplace(std::vector<std::string>{"write-hdf5", fs::absolute(OutputFile::draft_beside(path_))},
                  std::map<int, int>{{STDIN_FILENO, theirs.get()}});
}

void Hdf5File::add_group(const std::string& name, const nlohmann::json& attributes) {
  send_record({{"name", name}, {"attributes", attributes}});
}

void Hdf5File::add(const std::string& name, ArraySource& values) {
  send_record(dataset_record(name, "f", value_bytes(values.info().precision), values.info().shape));
  for_each_chunk(values, [&](std::int64_t /*offset*/, std::span<const std::byte> bytes) { send(bytes); });
}

void Hdf5File::add(const std::string& name, std::span<const std::int32_t> values) {
  send_record(dataset_record(name, "i", sizeof(std::int32_t), {std::ssize(values)}));
  send(std::as_bytes(values));
}

void Hdf5File::add(const std::string& name, const Shape& shape, std::span<const std::byte> doubles) {
  send_record(dataset_record(name, "f", sizeof(double), shape));
  send(doubles);
}

void Hdf5File::publish() {
  send_record(nullptr);
  await_writer();
  draft_.publish(path_);
}

// Its length, then its JSON, and then any values. A null ends the file.
void Hdf5File::send_record(const nlohmann::json& record) {
  const std::string text = record.dump();
  const std::uint64_t length = text.size();
  send(std::as_bytes(std::span(&length, 1)));
  send(std::as_bytes(std::span(text)));
}

void Hdf5File::send(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (count < 0) {
      if (errno == EPIPE || errno == ECONNRESET) await_writer();  // which knows why
      fail_with_errno(path_);
    }
    bytes = bytes.subspan(count);
  }
}

void Hdf5File::await_writer() {
  within(path_.string(), [&] {
    if (writer_) writer_->finish();
  });
}

}  // namespace sim::client
