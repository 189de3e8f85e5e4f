#include "client/divergence_plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "kernels/core/portable.h"
#include "kernels/core/text.h"

namespace sim::client {
namespace {

using Row = Divergence::Row;

constexpr double kLeft = 70;
constexpr double kTop = 50;
constexpr double kPanelWidth = 360;
constexpr double kPanelHeight = 320;
constexpr double kPanelPitch = 440;
constexpr double kLegendLeft = kLeft + kPanelPitch + kPanelWidth + 24;
constexpr double kFaintest = 1e-18;
constexpr double kGreatest = 1e3;
constexpr std::array kColours = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                 "#56b4e9", "#d55e00", "#332288", "#999933"};
constexpr const char* kOtherColour = "#bbbbbb";

struct Line {
  std::string name;
  std::vector<const Row*> rows{};
};

// Colours are few, so the parting comes first, then the fields, and the inputs last.
std::vector<Line> lines_of(const Divergence& divergence) {
  std::vector<Line> lines;
  for (const Row& row : divergence.rows) {
    auto line = std::ranges::find(lines, row.name, &Line::name);
    if (line == lines.end()) line = lines.insert(line, {row.name});
    line->rows.push_back(&row);
  }
  const std::string parting = divergence.parting ? divergence.rows[divergence.parting->row].name : "";
  std::ranges::sort(lines, {}, [&](const Line& line) {
    return std::tuple(line.name != parting, line.rows.front()->is_stage, line.rows.size() == 1, line.rows.front());
  });
  return lines;
}

// An input's path differs from the others at its end.
std::string label_of(const std::string& name) {
  constexpr std::size_t kMostBytes = 24;
  const std::size_t dot = name.size() > kMostBytes ? name.find('.', name.size() - kMostBytes) : std::string::npos;
  return dot == std::string::npos ? shorten(name, kMostBytes) : ".." + name.substr(dot);
}

// Names hold no markup: see KeptStep.
std::string text_at(double x, double y, const char* anchor, const std::string& text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)"
                     "\n",
                     x, y, anchor, as_utf8(text));
}

std::string rule(double x1, double y1, double x2, double y2, const std::string& style) {
  return fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" {}/>)"
                     "\n",
                     x1, y1, x2, y2, style);
}

class Plot {
 public:
  Plot(const Divergence& divergence, double tolerance)
      : divergence_(divergence),
        tolerance_(tolerance),
        lines_(lines_of(divergence)),
        first_step_(divergence.rows.front().step),
        last_step_(std::max(divergence.rows.back().step, first_step_ + 1)) {
    double least = tolerance > 0 ? tolerance : 1;
    double greatest = std::max(tolerance, kFaintest);
    for (const Row& row : divergence.rows) {
      for (const double error : {row.difference.relative_l2_error, row.difference.max_relative_error}) {
        if (error > 0) least = std::min(least, error);
        greatest = std::max(greatest, error);
      }
    }
    lowest_ = static_cast<int>(std::floor(std::log10(std::clamp(least, kFaintest, 1.0)))) - 1;
    highest_ = std::max(static_cast<int>(std::floor(std::log10(std::min(greatest, kGreatest)))) + 1, lowest_ + 2);
  }

  [[nodiscard]] std::string svg() const {
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="1100" height="430" font-family="sans-serif" font-size="13">)"
        "\n"
        R"(<rect width="1100" height="430" fill="white"/>)"
        "\n{}{}{}</svg>\n",
        panel(kLeft, "max rel error", &Difference::max_relative_error),
        panel(kLeft + kPanelPitch, "relative L2 error", &Difference::relative_l2_error), legend());
  }

 private:
  static const char* colour_of(std::size_t line) { return line < kColours.size() ? kColours.at(line) : kOtherColour; }

  [[nodiscard]] double x_of(std::int64_t step) const {
    return kPanelWidth * static_cast<double>(step - first_step_) / static_cast<double>(last_step_ - first_step_);
  }

  // Zero lies on the lowest line.
  [[nodiscard]] double y_of(double error) const {
    return kTop +
           kPanelHeight * (highest_ - std::clamp<double>(std::log10(error), lowest_, highest_)) / (highest_ - lowest_);
  }

  [[nodiscard]] double y_of(const Row& row, double Difference::* norm) const {
    return row.difference.flaw == Difference::Flaw::kNone ? y_of(row.difference.*norm) : kTop;
  }

  [[nodiscard]] std::string axes(double left, const char* title) const {
    constexpr const char* kGrid = R"(stroke="#e4e4e4")";
    constexpr double kBottom = kTop + kPanelHeight;
    std::string svg = text_at(left + kPanelWidth / 2, kTop - 18, "middle", title) +
                      text_at(left + kPanelWidth / 2, kBottom + 40, "middle", "step");
    for (int power = lowest_; power <= highest_; power += divide_up(highest_ - lowest_, 10)) {
      const double y = y_of(std::pow(10.0, power));
      svg += rule(left, y, left + kPanelWidth, y, kGrid) +
             text_at(left - 8, y + 4, "end", power == lowest_ ? "0" : fmt::format("1e{}", power));
    }
    std::int64_t pitch = 1;
    for (int turn = 0; (last_step_ - first_step_) / pitch > 5; ++turn)
      pitch = turn % 3 == 1 ? pitch * 5 / 2 : pitch * 2;
    for (std::int64_t step = divide_up(first_step_, pitch) * pitch; step <= last_step_; step += pitch) {
      const double x = left + x_of(step);
      svg += rule(x, kTop, x, kBottom, kGrid) + text_at(x, kBottom + 20, "middle", std::to_string(step));
    }
    return svg;
  }

  [[nodiscard]] std::string panel(double left, const char* title, double Difference::* norm) const {
    std::string svg = axes(left, title);
    for (std::size_t index = lines_.size(); index-- > 0;) {
      std::string points;
      std::string dots;
      for (const Row* row : lines_[index].rows) {
        const std::string point = fmt::format("{:.1f} {:.1f}", left + x_of(row->step), y_of(*row, norm));
        points += point + " ";
        dots += "M" + point + "h0.01";
      }
      svg += fmt::format(R"(<g stroke="{}" fill="none"><polyline points="{}" stroke-width="1.5"/>)"
                         R"(<path d="{}" stroke-width="5" stroke-linecap="round"/></g>)"
                         "\n",
                         colour_of(index), points, dots);
    }
    if (norm != &Difference::max_relative_error) return svg;
    const double limit = y_of(tolerance_);
    svg += rule(left, limit, left + kPanelWidth, limit, R"(stroke="black" stroke-dasharray="5 4")") +
           text_at(left + 4, limit - 6, "start", "tolerance");
    if (!divergence_.parting) return svg;
    const Row& row = divergence_.rows[divergence_.parting->row];
    return svg + fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="8" fill="none" stroke="black"/>)"
                             "\n",
                             left + x_of(row.step), y_of(row, norm));
  }

  [[nodiscard]] std::string legend() const {
    std::string svg;
    for (std::size_t index = 0; index < std::min(lines_.size(), kColours.size() + 1); ++index) {
      const double y = kTop + 22 * static_cast<double>(index);
      svg +=
          rule(kLegendLeft, y, kLegendLeft + 20, y, fmt::format(R"(stroke="{}" stroke-width="3")", colour_of(index))) +
          text_at(kLegendLeft + 28, y + 4, "start", index < kColours.size() ? label_of(lines_[index].name) : "others");
    }
    return svg;
  }

  const Divergence& divergence_;
  double tolerance_;
  std::vector<Line> lines_;
  std::int64_t first_step_;
  std::int64_t last_step_;
  int lowest_;  // powers of ten
  int highest_;
};

}  // namespace

std::string plot_divergence(const Divergence& divergence, double tolerance) {
  return Plot(divergence, tolerance).svg();
}

}  // namespace sim::client
