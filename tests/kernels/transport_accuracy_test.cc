// The finite volumes of transport, against exact solutions.

#include <gmock/gmock.h>

#include <numbers>
#include <numeric>

#include "tests/support/devices.h"
#include "tests/support/transport_case.h"

namespace sim::testing {
namespace {

class TransportAccuracy : public OnTarget {};

// With the exact value on every side but y_high, which has the exact flux.
std::string manufactured(int dimensions, const std::string& exact, const std::string& flux, const std::string& more) {
  return fmt::format(R"(transport {{ tolerance: 1e-11 {} boundary {{ on: "y_high" flux {{ formula: "{}" }} }}
    boundary {{ on: ["x_low", "x_high", "y_low"{}] value {{ formula: "{}" }} }} }})",
                     more, flux, dimensions == 3 ? R"(, "z_low", "z_high")" : "", exact);
}

TEST(FiniteVolumes, HaveTheBoxsSizeAndCentroidAndCarryNoDivergence) {
  for (const Element& element : kElements) {
    const spec::Spec spec = spec::interpret(problem_from("transport {}", {element.box(3)}));
    const transport::Domain domain = make_domain(std::get<transport::Problem>(spec.model), {});
    const mesh::Volumes& volumes = domain.volumes;
    EXPECT_NEAR(std::reduce(volumes.sizes.begin(), volumes.sizes.end()), 1, 1e-14);
    double moment = 0;
    for (int cell = 0; cell < domain.cells(); ++cell) moment += volumes.sizes[cell] * volumes.centroids[cell][1];
    EXPECT_NEAR(moment, 0.5, element.dimensions == 2 ? 1e-14 : 1e-4) << element.name;  // faces may be warped

    std::vector<double> flows(volumes.faces.size());
    for (int axis = 0; const char* speed : {"x*y^2 + z^3", "-y^3/3 + x*z"}) {
      const InputField input{"", "", formula::parse(speed, {"x", "y", "z"})};
      add_flows(
          domain.mesh, volumes.faces, axis++, [&](auto points) { return read_input(input, domain, points, {}); },
          flows);
    }
    std::vector<double> outflows(domain.cells());
    for (std::size_t face = 0; face < flows.size(); ++face) {
      const bool inner = face < volumes.pairs.size();
      outflows[inner ? volumes.pairs[face][0] : domain.cell_of(face - volumes.pairs.size())] += flows[face];
      if (inner) outflows[volumes.pairs[face][1]] -= flows[face];
    }
    EXPECT_LT(relative_error(outflows, std::vector<double>(domain.cells())), 1e-15) << element.name;
  }
}

TEST_P(TransportAccuracy, ALinearFieldIsExactOnEveryShapeOfCell) {
  for (const Element& element : kElements) {
    const std::string exact = "1 + x - 2*y + 3*z";
    JobCase job(GetParam(), manufactured(element.dimensions, exact, "-4", "coefficient { constant: 2 }"),
                {element.box(4), "mesh.box.x=x + z/2"});
    EXPECT_LT(transport_error(job.run(), exact), 1e-10) << element.name;
    EXPECT_NEAR(job.metric("flux_y_low"), 4, 1e-9) << element.name;
  }
}

TEST_P(TransportAccuracy, IsOfSecondOrderOnDistortedMeshes) {
  const std::string exact = "sin(2*x + 1)*exp(y)*cos(z)";
  for (const Element& element : kElements) {
    for (const double speed : {0, element.dimensions == 2 ? 5 : 2}) {  // for about the same cell Péclet number
      const std::string source = fmt::format("(3 + {0} + 1 + {1}/2)*{2} + {1}*2*cos(2*x + 1)*exp(y)*cos(z)",
                                             element.dimensions - 2, speed, exact);
      const std::string text = manufactured(
          element.dimensions, exact, exact,
          fmt::format(
              R"(absorption {{ constant: 1 }} u {{ constant: {} }} v {{ constant: {} }} source {{ formula: "{}" }})",
              speed, speed / 2, source));
      const auto error_on = [&](int side) {
        return transport_error(JobCase(GetParam(), text, {element.box(side), "transport.tolerance=1e-8"}).run(), exact);
      };
      const int side = element.dimensions == 2 ? 20 : 6;
      const double order = std::log2(error_on(side) / error_on(2 * side));
      RecordProperty(fmt::format("{} at {}", element.name, speed), fmt::format("{:.2f}", order));
      EXPECT_NEAR(order, 2, 0.25) << element.name << " at speed " << speed;
    }
  }
}

TEST_P(TransportAccuracy, ARingHasTheLogarithmicProfile) {
  for (const char* element : {"QUADRILATERAL", "TRIANGLE"}) {
    std::vector<double> errors;
    for (const int rings : {8, 16}) {
      JobCase job(
          GetParam(), kConduction,
          {"transport.coefficient.constant=1",
           fmt::format(
               R"txt(mesh.box={{cells:[{},{}] element:{} distortion:0.15 x:"(1 + 2*x)*cos(2*pi*y)" y:"(1 + 2*x)*sin(2*pi*y)"}})txt",
               rings, 6 * rings, element)});
      errors.push_back(transport_error(job.run(), "log(3/hypot(x, y))/log(3)"));
      EXPECT_NEAR(job.metric("flux_x_low") * std::log(3) / (2 * std::numbers::pi), 1, 0.5 / (rings * rings));
    }
    RecordProperty(element, fmt::format("{:.2e} {:.2e}", errors[0], errors[1]));
    EXPECT_NEAR(std::log2(errors[0] / errors[1]), 2, 0.15) << element;
    EXPECT_LT(errors[1], 2e-3);
  }
}

TEST_P(TransportAccuracy, MaterialsMeetExactlyOnASkewedMesh) {
  for (const double contrast : {1e4, 1e-4}) {
    const std::string exact = fmt::format("y + if(x < 0.5, x - 0.5, (x - 0.5)/{})", contrast);
    const std::string k = fmt::format("if(x < 0.5, 1, {})", contrast);
    JobCase job(GetParam(), manufactured(2, exact, k, fmt::format(R"(coefficient {{ formula: "{}" }})", k)),
                {"mesh.box={cells:[8,8] element:TRIANGLE}", "transport.tolerance=1e-13"});
    EXPECT_LT(transport_error(job.run(), exact) * std::min(contrast, 1.0), 1e-10) << contrast;
  }
}

TEST_P(TransportAccuracy, FluxesBalanceToTheTolerance) {
  for (const double tolerance : {1e-4, 1e-7, 1e-10}) {
    for (const char* text : {kConduction, kObliqueStep}) {
      JobCase job(
          GetParam(), text,
          {"mesh.box.cells=[40,40]", "transport.source.formula=2*x", fmt::format("transport.tolerance={}", tolerance)});
      job.run();
      const double entering =
          1 + std::abs(job.metric("flux_x_low")) + (text == kObliqueStep ? job.metric("convected_x_low") : 0);
      EXPECT_NEAR(net_inflow(job), -1, tolerance * entering);
    }
  }
}

TEST_P(TransportAccuracy, AStepStaysSharpAndNeverOvershootsAtACellPecletNumberOf100) {
  for (const Element& element : kElements) {
    const int side = element.dimensions == 2 ? 24 : 6;
    const auto run = [&](const char* convection) {
      JobCase job(GetParam(), kObliqueStep,
                  {element.box(side), fmt::format("transport.coefficient.constant={}", 0.01 / side), convection});
      const auto [least, most] = std::ranges::minmax(job.run().field("phi"));
      EXPECT_EQ(job.failure(), "no error");
      EXPECT_GT(least, -1e-9) << element.name;
      EXPECT_LT(most, 1 + 1e-9) << element.name;
      return transport_error(job, "y > x*0.5/0.866");
    };
    EXPECT_LT(run("transport.convection=LIMITED"), 0.9 * run("transport.convection=UPWIND")) << element.name;
  }
}

TEST_P(TransportAccuracy, EachSchemeHasItsOrderInTime) {
  const std::string exact = "(1 + x + y)*sin(3*t)";
  const std::string text = manufactured(2, exact, "sin(3*t)", R"txt(
    u { formula: "t" } source { formula: "3*(1 + x + y)*cos(3*t) + t*sin(3*t)" })txt") +
                           "mesh { box { cells: [64, 2] } }";
  for (const auto& [scheme, order] : {std::pair{"BACKWARD_EULER", 1}, {"BDF2", 2}}) {
    const auto at_step = [&, name = scheme](double step) {
      return JobCase(GetParam(), text,
                     {fmt::format("transport.scheme={}", name), fmt::format("time={{step:{} end:1.01}}", step)})
          .run()
          .field("phi");
    };
    const std::vector<double> middle = at_step(0.05);
    EXPECT_NEAR(std::log2(relative_error(at_step(0.1), middle) / relative_error(middle, at_step(0.025))), order, 0.2)
        << scheme;
  }
}

TEST_P(TransportAccuracy, AVortexKeepsTheTotalAndTheBounds) {
  JobCase job(GetParam(), R"txt(
    mesh { box { cells: [20, 20] element: TRIANGLE distortion: 0.15 } } time { step: 0.02 steps: 10 } output { series_every: 1 }
    transport { coefficient { constant: 0 } initial { formula: "x < 0.4" } tolerance: 1e-10
                u { formula: "4*x*(1 - x)*(1 - 2*y)" } v { formula: "-4*y*(1 - y)*(1 - 2*x)" } })txt");
  job.run();
  EXPECT_NEAR(job.last("total"), job.sink.series.at("total").front(), 1e-10);
  EXPECT_GT(std::ranges::min(job.sink.series.at("min")), -1e-9);
  EXPECT_LT(std::ranges::max(job.sink.series.at("max")), 1 + 1e-9);
  EXPECT_GT(transport_error(job, "x < 0.4"), 0.2);
  EXPECT_THAT(job.sink.warnings, ::testing::IsEmpty());
}

TEST_P(TransportAccuracy, AFieldFollowsSlowChangesAndFadesToNothing) {
  const std::string text =
      "mesh { box { cells: [3, 3] distortion: 0.1 } } transport { initial { constant: 1 } absorption { constant: 1 } }";
  EXPECT_NEAR(1 - JobCase(GetParam(), text, {"time={step:1e-10 steps:10}"}).run().last("max"), 1e-9, 1e-14);
  JobCase fading(GetParam(), text, {"time={step:99 steps:200}"});
  EXPECT_EQ(fading.run().failure(), "no error");
  EXPECT_EQ(fading.last("max"), 0);
}

INSTANTIATE_TEST_SUITE_P(, TransportAccuracy, float64_targets(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sim::testing
