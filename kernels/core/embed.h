#pragma once

// Files that are part of a program, so that it needs none beside it.

#include <string_view>

/// At namespace scope: defines `name()`, which returns the bytes of the file at `path` when it was compiled.
#define SIM_EMBED(name, path)                                                                            \
  asm(".pushsection .rodata\n" #name "_begin: .incbin \"" path "\"\n" #name "_end:\n.popsection");       \
  extern "C" __attribute__((visibility("hidden"))) const char name##_begin[], name##_end[]; /* NOLINT */ \
  namespace {                                                                                            \
  std::string_view name() { return {name##_begin, name##_end}; }                                         \
  }
