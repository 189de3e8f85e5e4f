#include "proto/spec/spec.h"
#include "tests/support/failures.h"
#include "tests/support/problems.h"

namespace sim::testing {
namespace {

constexpr const char* kDuct = R"text(
  mesh { box { cells: [8, 4] length: [2, 1] } } parameters { key: "h" value: 0.1 }
  euler { mach: 0.5 wall: "y_low" far_field: ["x_low", "x_high"] })text";
constexpr const char* kVessel = "mesh { box { cells: [8, 4] length: [2, 1] } } time { step: 0.01 steps: 5 } euler {}";
constexpr const char* kUploaded = R"text(
  mesh { arrays { points { type: FLOAT64 shape: [9, 2] } cells { type: FLOAT64 shape: [8, 3] }
                  faces { type: FLOAT64 shape: [8, 2] } groups { name: "rim" faces: 8 } } }
  euler { far_field: "rim" })text";

std::string euler_refusal(const Changes& changes, const char* text = kDuct) {
  return failure_of([&] { spec::interpret(problem_from(text, changes)).check_inputs({}); });
}

TEST(EulerSpec, RefusesAnUnknownGroupWithTheNamesThatExist) {
  EXPECT_THAT(euler_refusal({R"(euler.wall=["floor"])"}),
              mentions("euler.wall", "no group \"floor\"", R"(choose from "x_low", "x_high", "y_low", "y_high")"));
}

TEST(EulerSpec, NamesTheFieldOfEachRefusal) {
  for (const auto& [change, message] : std::vector<std::pair<std::string, std::string>>{
           {R"(euler.symmetry=["y_low"])", "euler.symmetry: the group \"y_low\" is already under wall"},
           {"euler.far_field=[]", "euler.far_field: a steady flow needs one"},
           {"euler.mach=-1", "euler.mach"},
           {"euler.mach=0", "euler.mach: a steady flow needs one"},
           {"euler.gamma=1", "euler.gamma"},
           {"euler.cfl=0", "euler.cfl"},
           {"euler.k4=-1", "euler.k4"},
           {"euler.tolerance=0", "euler.tolerance"},
           {"euler.sideslip_degrees=1", "the mesh is 2D"},
           {"euler.initial.w.constant=1", "euler.initial.w"},
           {"euler.initial.velocity.constant=1", "euler.initial.velocity"},
           {"euler.initial.pressure.formula=1 - x", "euler.initial.pressure: 0 at point 4, where x = 1, y = 0"},
           {"euler.initial.u.formula=1/x", "euler.initial.u: inf at point 0"},
           {"grid.cells=[4,4]", "grid: this kind of problem has a mesh"},
           {"mesh.file=wing.msh", "the server opens no files"},
           {"mesh.box.element=PRISM", "mesh.box: element: the mesh is 2D"},
           {"mesh.box.cells=[2000000000,2000000000]", "more than the limit"},
           {"mesh.box.distortion=0.5", "mesh.box: distortion"},
           {"mesh.box.y=y + t", "mesh.box.y"},
           {"mesh.box.y=0*h", "mesh.box: element 0, a quadrilateral"},
           {"mesh.box.x=abs(x - 1)", "overlap"},
           {"mesh.box.x=log(x)", "must be finite"},
           {"mesh.airfoil.naca=12", "mesh.airfoil: naca"},
           {"reduction.parts=46", "reduction.parts: must be from 1 to 45"},
           {"reduction.shared_memory_percent=101", "reduction.shared_memory_percent"}})
    EXPECT_THAT(euler_refusal({change}), mentions("INVALID_INPUT", message));
  EXPECT_THAT(euler_refusal({"euler.cfl=1"}, kVessel), mentions("for a steady flow"));
  EXPECT_THAT(failure_of([] { spec::interpret(small_problem({"reduction.parts=2"})); }), mentions("reduction:"));
  EXPECT_THAT(failure_of([] { spec::interpret(small_problem({"mesh.box.cells=[2,2]"})); }), mentions("mesh:"));
}

TEST(EulerSpec, RefusesArraysThatDoNotFitEachOther) {
  EXPECT_THAT(euler_refusal({"mesh.arrays.points.shape=[9]"}, kUploaded), mentions("mesh.arrays: points", "(9,)"));
  EXPECT_THAT(euler_refusal({"mesh.arrays.cells.shape=[8,8]"}, kUploaded), mentions("cells", "3 to 4 columns"));
  EXPECT_THAT(euler_refusal({"mesh.arrays.cells.type=FLOAT32"}, kUploaded), mentions("FLOAT64"));
  EXPECT_THAT(euler_refusal({"mesh.arrays.groups.rim.faces=7"}, kUploaded), mentions("7 faces", "8 rows"));
}

// At rest, the Courant number of a corner's quarter cell is the step times sqrt(1.4) (2 + sqrt(2)) / 0.25.
TEST(EulerSpec, RefusesAnUnstableStepWithTheLargestValidOne) {
  EXPECT_THAT(euler_refusal({"time.step=0.1"}, kVessel), mentions("Courant number of 1.62", "at most 0.077"));
  EXPECT_EQ(euler_refusal({"time.step=0.077"}, kVessel), "no error");
}

TEST(EulerSpec, TheKeyFollowsTheAnswerAlone) {
  const auto key = [](const std::string& change) { return spec::interpret(problem_from(kDuct, {change})).key(); };
  const std::string plain = key("name=duct");
  for (const char* same : {"reduction.strategy=ATOMIC", "euler.scheme=JST", "euler.cfl=2", "mesh.box.y=y", "seed=4",
                           R"(euler.far_field=["x_high","x_low"])"})
    EXPECT_EQ(key(same), plain) << same;
  for (const char* other : {"euler.scheme=ROE", "euler.mach=0.6", "euler.k4=0.03", "mesh.box.y=y*(1 + h)",
                            "mesh.box.element=TRIANGLE", R"(euler.far_field=["x_low"])"})
    EXPECT_NE(key(other), plain) << other;
}

TEST(EulerSpec, MemoryIsLinearInTheEdges) {
  for (const char* strategy : {"ATOMIC", "GATHER", "REPLICATED", "PARTITIONED"}) {
    const auto bytes = [&](const std::string& cells) {
      const Changes changes = {"mesh.box.cells=" + cells, std::string("reduction.strategy=") + strategy};
      return static_cast<double>(spec::interpret(problem_from(kDuct, changes)).memory_bytes());
    };
    EXPECT_NEAR(bytes("[4000,4000]") / bytes("[400,400]"), 100, 1) << strategy;
  }
}

}  // namespace
}  // namespace sim::testing
