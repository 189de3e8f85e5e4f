#pragma once

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <span>
#include <string>

#include "client/simfiles_call.h"
#include "kernels/field/array.h"

namespace sim::client {

/// Writes an HDF5 file through simfiles, in bounded memory. It appears whole or not at all. Names are paths from "/".
class Hdf5File {
 public:
  explicit Hdf5File(fs::path path);

  /// Before what it holds. Attributes are numbers, lists of numbers, or text.
  void add_group(const std::string& name, const nlohmann::json& attributes);
  void add(const std::string& name, ArraySource& values);
  void add(const std::string& name, std::span<const std::int32_t> values);
  void add(const std::string& name, const Shape& shape, std::span<const std::byte> doubles);
  void publish();

 private:
  void send_record(const nlohmann::json& record);
  void send(std::span<const std::byte> bytes);
  void await_writer();

  fs::path path_;
  OutputFile draft_;
  Descriptor socket_;
  std::optional<SimfilesCall> writer_;
};

}  // namespace sim::client
