#include "kernels/field/npy_header.h"

#include <tao/pegtl.hpp>

#include <charconv>
#include <cstring>
#include <optional>
#include <string_view>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim {
namespace {

namespace peg = tao::pegtl;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::int64_t kLengthOffset = 8;

// The header is a Python dictionary. Writers other than NumPy vary its order, quotes and spaces.
struct Blank : peg::star<peg::space> {};
template <char Symbol>
struct Token : peg::pad<peg::one<Symbol>, peg::space> {};
struct Quote : peg::one<'\'', '"'> {};
template <class Name>
struct Key : peg::seq<Quote, Name, Quote, Token<':'>> {};
template <class Item>
struct Items : peg::opt<peg::list_tail<Item, peg::one<','>, peg::space>> {};

struct TypeName : peg::star<peg::not_one<'\'', '"'>> {};
struct Record : peg::one<'['> {};
struct Truth : peg::sor<TAO_PEGTL_STRING("True"), TAO_PEGTL_STRING("False")> {};
struct Side : peg::plus<peg::digit> {};
struct Tuple : peg::seq<Token<'('>, Items<peg::seq<Side, peg::opt<peg::one<'L'>>>>, Token<')'>> {};
struct Entry : peg::sor<peg::seq<Key<TAO_PEGTL_STRING("descr")>, peg::sor<Record, peg::seq<Quote, TypeName, Quote>>>,
                        peg::seq<Key<TAO_PEGTL_STRING("fortran_order")>, Truth>,
                        peg::seq<Key<TAO_PEGTL_STRING("shape")>, Tuple>> {};
struct Dictionary : peg::seq<Blank, Token<'{'>, Items<Entry>, Token<'}'>> {};

struct Entries {
  std::optional<std::string> type;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
  Shape sides;
};

template <class Rule>
struct Collect : peg::nothing<Rule> {};
template <>
struct Collect<TypeName> {
  static void apply(const auto& input, Entries& entries) { entries.type = input.string(); }
};
template <>
struct Collect<Record> {
  static void apply0(Entries& /*entries*/) { refuse("holds records with named columns; save one column as an array"); }
};
template <>
struct Collect<Truth> {
  static void apply(const auto& input, Entries& entries) { entries.fortran_order = input.string_view() == "True"; }
};
template <>
struct Collect<Side> {
  static bool apply(const auto& input, Entries& entries) {
    return std::from_chars(input.begin(), input.end(), entries.sides.emplace_back()).ec == std::errc{};
  }
};
template <>
struct Collect<Tuple> {
  static void apply0(Entries& entries) { entries.shape = std::exchange(entries.sides, {}); }
};

void read_type(std::string_view type, NpyHeader& header) {
  std::string_view code = type;
  header.big_endian = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  for (const std::string_view known : {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "f16"}) {
    if (code != known) continue;
    header.kind = code.front();
    header.item_bytes = std::stoi(std::string(code.substr(1)));
    return;
  }
  const char* meaning = "values";
  if (code.starts_with('c')) meaning = "complex numbers";
  if (code.starts_with('O')) meaning = "Python objects";
  refuse("holds {} of type {}; expected floats, integers or bools", meaning, quote(type));
}

void expect_size(const InputFile& file, std::int64_t needed, std::string_view part) {
  if (file.size() < needed) refuse("truncated: it has {} bytes, and its {} ends at {}", file.size(), part, needed);
}

// Returns the dictionary's text, and sets where the data starts.
std::string read_dictionary(const InputFile& file, NpyHeader& header) {
  const std::string start = file.read_text(0, std::min(file.size(), kLengthOffset));
  if (start.starts_with("PK")) refuse("is a zip (.npz) archive; give it the ending .npz");
  if (!kMagic.starts_with(start.substr(0, kMagic.size()))) refuse("is not a .npy file; write it with numpy.save");
  expect_size(file, kLengthOffset, "signature");
  const int version = static_cast<unsigned char>(start[kMagic.size()]);
  if (version < 1 || version > 3) refuse("has .npy format version {}; versions 1 to 3 are read", version);

  const std::int64_t length_bytes = version == 1 ? 2 : 4;
  expect_size(file, kLengthOffset + length_bytes, "header length");
  std::uint32_t length = 0;
  file.read(kLengthOffset, std::as_writable_bytes(std::span(&length, 1)).first(length_bytes));
  if (length > kMaxNpyHeaderBytes) refuse("has a header of {} bytes; the limit is {}", length, kMaxNpyHeaderBytes);
  header.data_offset = kLengthOffset + length_bytes + length;
  expect_size(file, header.data_offset, "header");
  return file.read_text(kLengthOffset + length_bytes, length);
}

}  // namespace

NpyHeader read_npy_header(const InputFile& file) {
  NpyHeader header;
  const std::string dictionary = read_dictionary(file, header);
  Entries entries;
  const bool parsed = peg::parse<Dictionary, Collect>(peg::memory_input(dictionary, ""), entries);
  if (!parsed || !entries.type || !entries.fortran_order || !entries.shape) refuse("has a damaged .npy header");
  read_type(*entries.type, header);
  header.fortran_order = *entries.fortran_order;
  header.shape = *entries.shape;

  const std::int64_t end = header.data_offset + value_count(header.shape) * header.item_bytes;
  expect_size(file, end, fmt::format("array of shape {}", format_shape(header.shape)));
  if (file.size() > end) {
    refuse("has {} bytes after its array; it is damaged, or holds several arrays", file.size() - end);
  }
  return header;
}

std::string format_npy_header(const ArrayInfo& info) {
  return format_npy_header('f', static_cast<int>(value_bytes(info.precision)), info.shape);
}

std::string format_npy_header(char kind, int item_bytes, const Shape& shape) {
  constexpr std::size_t kAlignment = 64;
  std::string dictionary =
      fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': {}, }}", kind, item_bytes, format_shape(shape));
  const std::size_t unpadded = kLengthOffset + 2 + dictionary.size() + 1;
  dictionary.append((kAlignment - unpadded % kAlignment) % kAlignment, ' ').push_back('\n');
  const std::size_t length = dictionary.size();
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(length % 256) + static_cast<char>(length / 256) +
         dictionary;
}

}  // namespace sim
