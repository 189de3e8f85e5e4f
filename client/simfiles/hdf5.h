#pragma once

#include <hdf5.h>

#include <cstdio>

#include "client/simfiles/spool.h"

namespace sim::simfiles {

/// Fails with the library's innermost error, unless the `result` of its call is 0 or more.
std::int64_t checked(std::int64_t result);

/// Owns any of the library's objects.
class Hdf5Object {
 public:
  explicit Hdf5Object(hid_t id) : id_(checked(id)) {}
  Hdf5Object(const Hdf5Object&) = delete;
  Hdf5Object& operator=(const Hdf5Object&) = delete;
  ~Hdf5Object() { H5Idec_ref(id_); }

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor): it stands for the id in every call

 private:
  hid_t id_;
};

hid_t native_type(ItemType type);

/// Writes the records of `input`, as client/exports/hdf5_file.cc sends them, to a new file.
void write_hdf5(const fs::path& path, std::FILE* input);

}  // namespace sim::simfiles
