#pragma once

#include <string>
#include <vector>

#include "kernels/core/file.h"

namespace sim::client {

struct Example {
  std::string name;
  std::string kind;
  bool is_checked;
  std::string summary;  ///< the first sentence of its file
  fs::path file;
};

/// By kind, and then by name.
std::vector<Example> installed_examples();

/// By its name, or the one to start from for a kind of problem.
Example find_example(const std::string& name);

/// Its text, with what the API says of each field above the line that first sets it.
std::string with_comments(const Example& example);

}  // namespace sim::client
