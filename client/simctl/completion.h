#pragma once

// `simctl --complete WORD...` prints what the last word may become, for the scripts in completion/. Its first line is
// "files" or "folders" if the shell should add those, "parts" if no space should follow, and else "words". Each other
// line has a word, a tab and its meaning.

#include <CLI/CLI.hpp>

#include <span>
#include <string>

#include "client/simctl/options.h"

namespace sim::simctl {

/// Fills in `options.completion`, for the command `complete`, and any --server among the words.
void plan_completion(const CLI::App& root, std::span<const std::string> words, Options& options);

}  // namespace sim::simctl
