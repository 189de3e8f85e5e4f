#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/exports/formats.h"

namespace sim::simctl {

struct FigureOptions {
  std::string out;
  std::vector<std::string> words;  ///< the other options, for Python
};

/// What a shell's last word may become.
struct Completion {
  std::string lead;  ///< "--option=", if the word starts so
  std::string typed;
  std::string kind = "words";
  std::string lines;
  bool with_jobs = false;
};

/// Everything that the command line can say. Each command reads its own part.
struct Options {
  std::string server;

  std::string file;
  std::vector<std::string> files;
  std::vector<std::string> overrides;
  std::vector<std::string> sweeps;
  std::string device;
  std::optional<int> ranks;
  std::string time_limit;
  std::optional<int> priority;
  bool no_check = false;
  bool detach = false;
  bool profile = false;
  bool verify = false;
  std::optional<int> dump_every;
  std::optional<int> dump_from;
  std::string end;
  std::string total_steps;

  std::string job;
  std::vector<std::string> jobs;
  std::string out;
  std::vector<std::string> fields;
  std::vector<std::string> steps;
  std::vector<std::string> slices;
  client::ExportFormats exports;
  bool force = false;
  bool timings = false;

  int limit = 50;
  bool all = false;
  std::string owner;
  bool publish = false;
  bool keep_private = false;

  std::vector<std::string> devices;
  std::string reason;
  bool until_idle = false;
  bool no_browser = false;

  std::optional<std::string> full_name;
  std::optional<bool> admin;
  std::string quota;
  std::vector<std::string> names;
  std::string name_column;
  bool renew = false;
  std::string certificate_file;
  std::string key_file;
  std::string authority_file;

  std::string student;
  std::string entry;
  std::string command;
  std::string build_command;
  std::string format;
  bool ungraded = false;
  bool partial = false;
  bool undo = false;

  std::string name;    ///< of a reference, user, contest or worker token
  std::string first;   ///< a job, folder, file or address to read
  std::string second;  ///< one to compare with, or to write
  std::optional<double> tolerance;
  std::string plot;

  FigureOptions figure;
  Completion completion;
};

}  // namespace sim::simctl
