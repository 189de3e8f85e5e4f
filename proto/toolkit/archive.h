#pragma once

// An entry's folder as an archive. Nothing here follows a link.

#include <cstdint>
#include <string>

#include "kernels/core/file.h"

namespace sim::toolkit {

constexpr std::int64_t kMaxEntryBytes = 64 << 20;
constexpr int kMaxFiles = 10'000;

enum class Tree : std::uint8_t {
  kSource,  ///< a student's: it goes without its clutter, and may have no link
  kBuilt,   ///< what a build has left: it goes whole
};

/// Hidden folders, what macOS and editors add, practice answers and pictures.
bool is_clutter(const fs::path& relative, fs::file_type type);

/// A program, object file or library other than the toolkit's. The judge runs only what it has built itself.
bool is_compiled(const fs::path& file);

/// Writes a tar to the descriptor. Refuses more than kMaxFiles, or `most_bytes`.
void pack(const fs::path& folder, Tree tree, std::int64_t most_bytes, int out);

/// Reads a tar, which may be compressed, or a zip, into an empty folder. Refuses one that is damaged, leads out of the
/// folder, or has more than kMaxFiles or `most_bytes`. Give it a stranger's archive only in the sandbox.
void unpack(int in, Tree tree, std::int64_t most_bytes, const fs::path& folder);

/// Readies an unpacked source for `make`, with the judge's header and library. Returns the folder to run that in:
/// the one nearest the top that has a Makefile, if any. Refuses a tie.
fs::path arrange_source(const fs::path& folder);

bool has_makefile(const fs::path& folder);

/// Its first few names, for a message.
std::string list_folder(const fs::path& folder);

}  // namespace sim::toolkit
