#pragma once

// Between a worker and simbox, which is process 1 of the sandbox, as the packets of a Unix socket. The worker sends one
// Order, and shuts its end to have everything killed. The program that is judged never holds that socket.

#include <array>
#include <cstdint>

namespace sim::sandbox {

/// simbox's descriptors. The program inherits the first.
constexpr int kJudgeDescriptor = 3;
constexpr int kControlDescriptor = 4;
constexpr int kTreeInDescriptor = 5;
constexpr int kTreeOutDescriptor = 6;

constexpr const char* kOwnPath = "/judge/simbox";
/// All that can be written to. Each is a fresh file system in memory.
constexpr std::array<const char*, 3> kScratchFolders = {"/work", "/tmp", "/dev/shm"};

enum class Purpose : std::uint8_t {
  kProbe,
  kBuild,  ///< unpacks a source, and packs what the command has left
  kRun,    ///< unpacks that
};

struct Limits {
  std::int64_t memory_bytes = 0;
  std::int64_t disk_bytes = 0;
  int processes = 0;  ///< threads count too
};

struct Order {
  Purpose purpose = Purpose::kProbe;
  Limits limits;
};

/// What a program may not do.
enum class Breach : std::uint8_t { kNone, kTime, kOutput, kMemory, kDisk, kProcesses, kBadArchive, kBadTree };

struct Report {
  enum class Kind : std::uint8_t {
    kStarted,  ///< what follows is the program's doing
    kEnded,    ///< none of its processes is left
    kFault,    ///< of the sandbox
  };

  Kind kind = Kind::kFault;
  Breach breach = Breach::kNone;
  int wait_status = 0;
  std::array<char, 500> text{};  ///< of kFault and kBadTree
};

}  // namespace sim::sandbox
