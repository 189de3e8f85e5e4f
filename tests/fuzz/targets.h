#pragma once

// The readers of users' input. Each returns whether it accepts the bytes, and throws only for a fault of its own.

#include <string>

namespace sim::fuzz {

/// An entry's, through to a folder that is ready for make.
bool archive(const std::string& bytes);
/// From a dump, a data file or XYZ, in its only frame or its last, through to the search for overlaps.
bool atoms(const std::string& bytes);
bool contest(const std::string& bytes);
bool formula(const std::string& bytes);
/// From Gmsh or SU2, through to the check of its cells.
bool mesh(const std::string& bytes);
bool npy(const std::string& bytes);
/// As text, as JSON and in binary, through validation to the values of its inputs.
bool problem(const std::string& bytes);
/// The value of --sweep, applied to a problem.
bool sweep(const std::string& bytes);
bool table(const std::string& bytes);
bool users(const std::string& bytes);

}  // namespace sim::fuzz
