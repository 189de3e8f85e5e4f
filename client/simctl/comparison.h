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

  [[nodiscard]] bool passes() const;
  /// Writes the picture, if any steps were compared.
  void plot(const fs::path& file);

  [[nodiscard]] nlohmann::json json() const;
  [[nodiscard]] std::string text() const;
  /// In one line.
  [[nodiscard]] std::string summary() const;

 private:
  double tolerance_;
  client::Divergence divergence_;
  std::optional<spec::Judgement> final_;  // none if a run has failed before its end
  fs::path plot_;
};

}  // namespace sim::simctl
