#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "client/history.h"
#include "client/simctl/session.h"
#include "proto/spec/verdict.h"

namespace sim::simctl {

/// An answer against a reference, each a job, a folder or a file: their final fields, and the steps that both have
/// kept.
class Comparison {
 public:
  Comparison(Session& session, const std::string& answer, const std::string& reference);

  /// UNCHECKED if all that could be compared agrees, but something could not.
  [[nodiscard]] v1::Job::Verdict verdict() const;
  /// Writes the picture, if several steps were compared.
  void plot(const fs::path& file);

  [[nodiscard]] nlohmann::json json() const;
  [[nodiscard]] std::string text() const;
  /// In one line.
  [[nodiscard]] std::string summary() const;

 private:
  [[nodiscard]] std::string omissions() const;

  double tolerance_;
  client::Divergence divergence_;
  std::optional<spec::Judgement> final_;  // none if a run has failed before its end
  std::string unfinished_;                // and then its name
  fs::path plot_;
};

}  // namespace sim::simctl
