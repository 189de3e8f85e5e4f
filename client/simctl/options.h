#pragma once

#include <string>
#include <vector>

#include "proto/spec/verdict.h"

namespace sim::simctl {

/// Everything that the command line can say. Each command reads its own part.
struct Options {
  std::string server;

  std::string file;
  std::vector<std::string> overrides;
  std::string device;
  bool no_check = false;
  bool detach = false;
  std::string end;
  std::string total_steps;

  std::string job;
  std::vector<std::string> jobs;
  std::string out;
  std::vector<std::string> fields;
  std::vector<std::string> steps;
  std::vector<std::string> slices;
  bool force = false;
  bool timings = false;

  int limit = 50;
  bool all = false;

  std::string name;    ///< of a reference
  std::string first;   ///< a job, folder or file to read
  std::string second;  ///< one to compare with, or to write
  double tolerance = spec::kDefaultTolerance;
};

}  // namespace sim::simctl
