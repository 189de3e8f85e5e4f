#include "client/formats/vtu.h"

#include <gtest/gtest.h>
#include <openssl/evp.h>

#include <cstring>

#include "tests/support/failures.h"
#include "tests/support/scratch_folder.h"

namespace sim::client {
namespace {

mesh::Mesh clockwise_triangle_and_square() {
  mesh::Mesh plate{2, {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {2, 0, 0}}};
  plate.cells.add(std::array{1, 2, 4});
  plate.cells.add(std::array{0, 1, 2, 3});
  return plate;
}

template <class Value>
std::vector<Value> array_in(const std::string& vtu, const std::string& name, const std::string& type) {
  const std::size_t start = vtu.find('>', vtu.find("Name=\"" + name + "\" type=\"" + type)) + 1;
  std::vector<unsigned char> decoded(vtu.find('<', start) - start);
  EVP_DecodeBlock(decoded.data(), reinterpret_cast<const unsigned char*>(&vtu.at(start)),
                  static_cast<int>(decoded.size()));
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, decoded.data(), sizeof(bytes));
  std::vector<Value> values(bytes / sizeof(Value));
  std::memcpy(values.data(), &decoded.at(sizeof(bytes)), bytes);
  return values;
}

TEST(Vtu, HasPositiveCellsAndVectorsOfThreeInTheirPrecision) {
  const testing::ScratchFolder folder;
  FieldSet by_point;
  FieldSet by_cell;
  by_point["p<\"&\">"] = std::make_unique<HostArray<double>>(Shape{5}, std::vector<double>{1, 2, 3, 4, 5});
  by_cell["u"] = std::make_unique<HostArray<float>>(Shape{2, 2}, std::vector<float>{1, 2, 3, 4});
  write_vtu(folder.path() / "plate.vtu", clockwise_triangle_and_square(), by_point, by_cell);
  const std::string vtu = read_file(folder.path() / "plate.vtu", 1 << 20);
  EXPECT_EQ(array_in<double>(vtu, "p&lt;&quot;&amp;&quot;&gt;", "Float64"), (std::vector<double>{1, 2, 3, 4, 5}));
  EXPECT_EQ(array_in<float>(vtu, "u", "Float32"), (std::vector<float>{1, 2, 0, 3, 4, 0}));
  EXPECT_EQ(array_in<mesh::Point>(vtu, "Points", "Float64"), clockwise_triangle_and_square().points);
  EXPECT_EQ(array_in<int>(vtu, "connectivity", "Int32"), (std::vector{1, 4, 2, 0, 1, 2, 3}));
  EXPECT_EQ(array_in<int>(vtu, "offsets", "Int32"), (std::vector{3, 7}));
  EXPECT_EQ(array_in<std::uint8_t>(vtu, "types", "UInt8"), (std::vector<std::uint8_t>{5, 9}));
}

TEST(Vtu, RefusesAFieldOfAnotherMeshAndLeavesNoFile) {
  const testing::ScratchFolder folder;
  FieldSet fields;
  fields["p"] = std::make_unique<HostArray<double>>(Shape{2}, std::vector<double>{1, 2});
  EXPECT_THAT(
      testing::failure_of([&] { write_vtu(folder.path() / "plate.vtu", clockwise_triangle_and_square(), fields); }),
      testing::mentions("\"p\" has shape", "5 numbers"));
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

}  // namespace
}  // namespace sim::client
