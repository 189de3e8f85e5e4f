#include "kernels/field/npy.h"

#include <numeric>

#include "kernels/core/process.h"
#include "kernels/field/fortran_order.h"
#include "tests/support/advection_case.h"
#include "tests/support/failures.h"
#include "tests/support/scratch_folder.h"

// tests/end_to_end/test_inputs.py reads every type, as NumPy itself writes it.

namespace sim::testing {
namespace {

using ::testing::ElementsAre;

std::string npy(const std::string& dictionary, const std::string& data) {
  return std::string("\x93NUMPY\1") + '\0' + static_cast<char>(dictionary.size()) + '\0' + dictionary + data;
}

class Npy : public ::testing::Test {
 protected:
  [[nodiscard]] std::vector<double> read(const std::string& bytes) const {
    return all_values(*open_npy(folder_.file("a.npy", bytes)));
  }
  [[nodiscard]] std::string refusal(const std::string& bytes) const {
    return failure_of([&] { open_npy(folder_.file("a.npy", bytes)); });
  }

  ScratchFolder folder_;
};

TEST_F(Npy, ReadsHeadersAsOtherWritersSpellThem) {
  for (const char* dictionary : {"{'descr': '|u1', 'fortran_order': False, 'shape': (2,), }\n",
                                 R"({"shape":(2L,),"descr":"u1","fortran_order":True})",
                                 " { 'descr' : '=u1' , 'fortran_order' : False , 'shape' : ( 1 , 2 , ) }   "}) {
    EXPECT_THAT(read(npy(dictionary, "\x07\xff")), ElementsAre(7, 255)) << dictionary;
  }
}

TEST_F(Npy, ReadsBackWhatItWrote) {
  HostArray<float> array({2, 3}, {1, 2, 3, 4, 5, -6.5});
  write_npy(folder_.path() / "a.npy", array);
  const auto back = open_npy(folder_.path() / "a.npy");
  EXPECT_EQ(back->info().shape, (Shape{2, 3}));
  EXPECT_EQ(back->info().precision, Precision::kFloat32);
  EXPECT_THAT(all_values(*back), ElementsAre(1, 2, 3, 4, 5, -6.5));
  EXPECT_EQ(fs::file_size(folder_.path() / "a.npy"), 128 + 24);
}

TEST_F(Npy, RefusesEveryTruncation) {
  const std::string whole = npy("{'descr': '<f4', 'fortran_order': False, 'shape': (2, 2), }\n", std::string(16, '\0'));
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_THAT(refusal(whole.substr(0, size)), mentions("a.npy: truncated")) << size;
  EXPECT_THAT(refusal(whole + whole), mentions("bytes after its array"));
}

TEST_F(Npy, RefusesWhatIsNotAnArrayOfNumbers) {
  const auto with = [&](const std::string& type, const std::string& shape) {
    return refusal(npy("{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}", ""));
  };
  EXPECT_THAT(with("'<c16'", "(0,)"), mentions("complex numbers"));
  EXPECT_THAT(with("'|O'", "(0,)"), mentions("Python objects"));
  EXPECT_THAT(with("[('a', '<f8')]", "(0,)"), mentions("named columns"));
  EXPECT_THAT(with("'<f8'", "(-1,)"), mentions("damaged"));
  EXPECT_THAT(with("'<f8'", "(99999999999999999999,)"), mentions("damaged"));
  EXPECT_THAT(with("'<f8'", "(1073741824, 1073741824, 16)"), mentions("too large"));
  EXPECT_THAT(refusal("PK\3\4 and so on"), mentions(".npz"));
  EXPECT_THAT(refusal("1,2,3\n4,5,6\n"), mentions("not a .npy file"));
  EXPECT_THAT(refusal(std::string("\x93NUMPY\4\0\0\0\0\0", 12)), mentions("version 4"));
  EXPECT_THAT(failure_of([&] { open_npy(folder_.path()); }), mentions("not a regular file"));
}

TEST_F(Npy, TransposesFortranOrderThroughSlabsOfAnySize) {
  constexpr int kCount = 3 * 5 * 7;
  std::string data(kCount, '\0');
  for (int c_index = 0; c_index < kCount; ++c_index)
    data[c_index / 35 + 3 * (c_index / 7 % 5) + 15 * (c_index % 7)] = static_cast<char>(c_index);
  const InputFile file(folder_.file("a.npy", npy("{'descr': '|u1', 'fortran_order': True, 'shape': (3, 5, 7)}", data)));
  const NpyHeader header = read_npy_header(file);
  for (const int slab_bytes : {1, 4, 34, 35, 36, 71, 1000}) {
    FortranOrderReader reader(file, header, slab_bytes);
    for (const int first : {0, 50, 3, 104}) {
      std::vector<std::uint8_t> expected(kCount - first);
      std::iota(expected.begin(), expected.end(), first);
      std::vector<std::uint8_t> actual(expected.size());
      reader.read(first, std::as_writable_bytes(std::span(actual)));
      EXPECT_EQ(actual, expected) << slab_bytes << " from " << first;
    }
  }
}

TEST(PublishedNpy, IsTheSameArrayInEveryLayout) {
  const auto data = environment_variable("SIM_TEST_DATA");
  if (!data) GTEST_SKIP() << "SIM_TEST_DATA is not set";
  const fs::path folder = fs::path(data.value_or("")) / "npy";
  const std::vector<double> values = all_values(*open_npy(folder / "double.le.npy"));
  EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0), 12.530408222336815, 1e-14);
  for (const char* name :
       {"double_fortran.le.npy", "generated_big_endian.npy", "generated_v2_header.npy", "generated_v3_header.npy"}) {
    EXPECT_EQ(all_values(*open_npy(folder / name)), values) << name;
  }
  EXPECT_THAT(all_values(*open_npy(folder / "bool.le.npy")),
              ::testing::AllOf(::testing::SizeIs(27), ::testing::Each(::testing::AnyOf(0, 1)), ::testing::Contains(0),
                               ::testing::Contains(1)));
}

}  // namespace
}  // namespace sim::testing
