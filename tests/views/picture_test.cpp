#include <cmath>
#include <functional>
#include <limits>
#include <numbers>

#include <gmock/gmock.h>

#include <meshwave/io/diagnostics_file.hpp>
#include <meshwave/io/picture/picture_names.hpp>
#include <meshwave/io/picture/pictures.hpp>

#include "support/devices.hpp"
#include "support/files.hpp"
#include "views/decoded_picture.hpp"

namespace meshwave::detail {
namespace {

using testing::ElementsAre;
using Rgb = DecodedPicture::Rgb;

/// One level of the colour bar, and one pixel of a map.
constexpr double colour_tolerance = 1.0 / 127 + 1.0 / 96;

class Picture : public OnEachDevice {
 protected:
  template <class T = double>
  void draw(const MeshGeometry& geometry, const std::function<T(Point)>& function) {
    const Mesh mesh(executor(), geometry);
    const Extents n = mesh.points();
    std::vector<T> values;
    values.reserve(n.count());
    for (std::int64_t i = 0; i < n.count(); ++i) {
      values.push_back(function(mesh.coordinates()({i % n.x, i / n.x % n.y, i / (n.x * n.y)})));
    }
    Field<T> field(mesh);
    field.assign(values);
    Pictures pictures(folder.path(), {"u"});
    pictures.draw("u", sections_of(field), {"final", "t = 1"});
    pictures.wait();
  }
  DecodedPicture picture(const char* name = "u.final.png") const {
    return DecodedPicture(folder / name);
  }

  ScratchFolder folder;
};
MESHWAVE_TEST_ON_EACH_DEVICE(Picture);

TEST_P(Picture, AMapHasXToTheRightAndYUpInTrueProportion) {
  const std::vector walls{Boundary::neumann, Boundary::neumann};
  draw<float>({.points = {8, 10}, .length = {4, 2}, .origin = {1, 3}, .boundary = walls},
              [](Point r) { return static_cast<float>(r.x + 5 * r.y); });
  const DecodedPicture map = picture();
  const auto patches = map.patches();
  ASSERT_EQ(patches.size(), 2U);
  EXPECT_NEAR(patches[0].width(), 2 * patches[0].height(), 2);

  // The published ends of viridis.
  EXPECT_EQ(map.at(patches[0], 0, 0), (Rgb{0x44, 0x01, 0x54}));
  EXPECT_EQ(map.at(patches[0], 0.999, 0.999), (Rgb{0xfd, 0xe7, 0x25}));
  const double least = 1.25 + 5 * 3.1;
  const double greatest = 4.75 + 5 * 4.9;
  for (const double across : {0.1, 0.45, 0.9}) {
    for (const double up : {0.1, 0.6, 0.9}) {
      const double value = 1 + 4 * across + 5 * (3 + 2 * up);
      EXPECT_NEAR(map.share_of(patches[1], map.at(patches[0], across, up)),
                  (value - least) / (greatest - least), colour_tolerance);
    }
  }
}

TEST_P(Picture, ThreeMidPlanesShareOneColourBar) {
  draw<double>({.points = {10, 20, 8}}, [](Point r) { return r.x + 2 * r.y + 4 * r.z; });
  const DecodedPicture maps = picture();
  const auto patches = maps.patches();
  ASSERT_EQ(patches.size(), 4U);
  // The planes' least is at (1/2, 0, 0), and their greatest at (1/2, 19/20, 7/8).
  const auto share = [](double x, double y, double z) { return (x + 2 * y + 4 * z - 0.5) / 5.4; };
  const auto shown = [&](int plane) {
    return maps.share_of(patches[3], maps.at(patches[plane], 0.2, 0.7));
  };
  EXPECT_NEAR(shown(0), share(0.2, 0.7, 0.5), colour_tolerance);
  EXPECT_NEAR(shown(1), share(0.2, 0.5, 0.7), colour_tolerance);
  EXPECT_NEAR(shown(2), share(0.5, 0.2, 0.7), colour_tolerance);
}

TEST_P(Picture, ASkewCellHasItsTrueShape) {
  const double sine = std::numbers::sqrt3 / 2;
  draw<double>({.points = {20, 20}, .edges = {{1, 0, 0}, {-0.5, sine, 0}}},
               [](Point r) { return 2 + r.x; });
  const DecodedPicture map = picture();
  const auto patches = map.patches();
  ASSERT_EQ(patches.size(), 2U);
  EXPECT_NEAR(patches[0].height(), patches[0].width() * sine / 1.5, 3);
  EXPECT_EQ(map.at(patches[0], 0.02, 0.3), (Rgb{255, 255, 255}));
  // x runs from -0.475 to 0.95 over the points, and is 0.25 all the way up the middle.
  for (const double up : {0.1, 0.5, 0.9}) {
    EXPECT_NEAR(map.share_of(patches[1], map.at(patches[0], 0.5, up)), (0.25 + 0.475) / 1.425,
                colour_tolerance);
  }
}

TEST_P(Picture, AComplexFieldShowsItsModulusAndAPhaseWithoutASeam) {
  constexpr double pi = std::numbers::pi;
  draw<Complex<double>>({.points = {7, 10}},
                        [](Point r) { return std::polar(1 + r.y, 2 * pi * r.x); });
  const DecodedPicture modulus = picture("u.abs.final.png");
  const DecodedPicture phase = picture("u.arg.final.png");
  const auto patches = phase.patches();
  ASSERT_EQ(patches.size(), 2U);
  EXPECT_NEAR(modulus.share_of(patches[1], modulus.at(patches[0], 0.3, 0.45)), 0.5,
              colour_tolerance);
  // The middle two lie between the samples on either side of pi.
  for (const double x : {0.1, 0.47, 0.53, 0.95}) {
    EXPECT_NEAR(phase.share_of(patches[1], phase.at(patches[0], x, 0.5)), std::fmod(x + 0.5, 1),
                colour_tolerance);
  }
}

TEST_P(Picture, ZeroIsInTheMiddleWhereBothSignsMatter) {
  draw<double>({.points = {10, 4}}, [](Point r) { return 10 * r.x - 3; });
  const DecodedPicture map = picture();
  const auto patches = map.patches();
  EXPECT_NEAR(map.share_of(patches.at(1), map.at(patches[0], 0.3, 0.5)), 0.5, colour_tolerance);
  const Rgb negative = map.at(patches[0], 0.01, 0.5);
  EXPECT_GT(negative[2], negative[0]);
}

TEST_P(Picture, ConstantHugeAndNonFiniteValuesAreDrawn) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const double value : {0.0, 5e-324, 3.0, -1.7e308}) {
    for (const double bad : {std::nan(""), infinity}) {
      draw<double>({.points = {16, 16}}, [&](Point r) { return r.x < 0.5 ? value : bad; });
      const DecodedPicture map = picture();
      const auto patches = map.patches();
      ASSERT_EQ(patches.size(), 2U);
      EXPECT_GE(map.share_of(patches[1], map.at(patches[0], 0.2, 0.5)), 0) << value;
      EXPECT_EQ(map.at(patches[0], 0.7, 0.5), (Rgb{255, 0, 255}));
    }
  }
  draw<double>({.points = {16}}, [](Point) { return std::nan(""); });
  EXPECT_TRUE(picture().patches().empty());
}

TEST_P(Picture, ALongThinMeshIsThinnedAndStretched) {
  const MeshGeometry geometry{.points = {2500, 2}, .length = {1e6, 1e-6}};
  draw<double>(geometry, [](Point r) { return r.x; });
  const DecodedPicture map = picture();
  const auto patches = map.patches();
  EXPECT_LT(map.width, 1000);
  EXPECT_GE(patches.at(0).height(), 90);
  EXPECT_NEAR(map.share_of(patches.at(1), map.at(patches[0], 0.7, 0.5)), 0.7, colour_tolerance);

  Field<double> field(Mesh(executor(), geometry));
  field.assign(std::vector<double>(5000));
  EXPECT_EQ(sections_of(field).at(0).values.size(), patches[0].width() * 2U);
}

TEST_P(Picture, ALongLineShowsTheLeastAndGreatestOfEachStretch) {
  constexpr double pi = std::numbers::pi;
  // Every sixteenth point of this lies on a wave of 24 periods.
  draw<double>({.points = {16384}}, [](Point r) { return std::cos(2 * pi * 1000 * r.x); });
  const DecodedPicture plot = picture();
  const DecodedPicture::Patch band = plot.patches().at(0);
  for (int x = band.left + 2; x < band.right - 2; ++x)
    ASSERT_TRUE(plot.is_coloured(x, band.top + 5) && plot.is_coloured(x, band.bottom - 5)) << x;

  std::vector<Complex<double>> values(16385);
  values[4007] = {-3, 4};
  Field<Complex<double>> field(Mesh(executor(), {.points = {16385}}));
  field.assign(values);
  const Section line = sections_of(field).at(0);
  EXPECT_EQ(std::ranges::min(line.values), -3);
  EXPECT_EQ(std::ranges::max(line.moduli), 5);
  const auto peak = std::ranges::max_element(line.imaginary) - line.imaginary.begin();
  EXPECT_NEAR(line.across.position(peak), 4007.0 / 16385, 1.0 / 1024);
}

TEST_P(Picture, AMapAveragesWavesThatAreTooShortForItsPixels) {
  constexpr double pi = std::numbers::pi;
  // The maps have 384 pixels a side, and the planes of the last 256.
  const std::vector<std::pair<MeshGeometry, Point>> waves{{{.points = {16384, 2}}, {1000, 0, 0}},
                                                          {{.points = {3, 1024}}, {0, 380, 0}},
                                                          {{.points = {2, 2, 800}}, {0, 0, 250}}};
  for (const auto& [geometry, wave] : waves) {
    draw<double>(geometry, [k = wave](Point r) {
      return std::cos(2 * pi * (k.x * r.x + k.y * r.y + k.z * r.z));
    });
    const DecodedPicture map = picture();
    const auto patches = map.patches();
    for (int i = 2; i < 99; ++i) {
      const Rgb colour = map.at(patches.end()[-2], i / 100.0, i / 100.0);
      // The weights fall off linearly, which leaves at most 0.047 of such a wave.
      ASSERT_NEAR(map.share_of(patches.back(), colour), 0.5, 0.024 + colour_tolerance) << i;
    }
  }
}

TEST_P(Picture, APhaseThatTurnsTooFastIsGreyAndLeavesTheModulus) {
  draw<Complex<double>>({.points = {4096, 4}}, [](Point r) {
    return std::polar(1 + r.y, 2 * std::numbers::pi * 1000 * r.x);
  });
  const DecodedPicture modulus = picture("u.abs.final.png");
  const auto patches = modulus.patches();
  EXPECT_NEAR(modulus.share_of(patches.at(1), modulus.at(patches[0], 0.3, 0.375)), 0.5,
              colour_tolerance);
  EXPECT_EQ(picture("u.arg.final.png").at(patches[0], 0.3, 0.375), (Rgb{0x80, 0x80, 0x88}));
}

TEST(Table, ALongHistoryLosesNoPeak) {
  const ScratchFolder folder;
  Curve time{"time", {}};
  for (int row = 0; row < 100'000; ++row) time.values.push_back(row);
  Curve spike{"spike", std::vector<double>(100'000)};
  spike.values[30'001] = 1;
  Pictures pictures(folder.path(), {});
  pictures.draw_table("diagnostics", time, {spike});
  pictures.wait();
  // The plot is 300 pixels high, with a twentieth of the range to spare at each end.
  EXPECT_NEAR(DecodedPicture(folder / "diagnostics.png").patches().at(0).height(), 300 / 1.1, 4);
}

TEST_P(Picture, ALinePeaksWhereItsFieldDoes) {
  draw<double>({.points = {100}}, [](Point r) { return std::exp(-900 * std::pow(r.x - 0.3, 2)); });
  const DecodedPicture plot = picture();
  const auto patches = plot.patches();
  ASSERT_EQ(patches.size(), 1U);
  const DecodedPicture::Patch curve = patches[0];
  for (int x = curve.left; x < curve.right; ++x) {
    if (!plot.is_coloured(x, curve.top)) continue;
    EXPECT_NEAR(x - curve.left, 0.3 * curve.width(), 3);
  }
  EXPECT_TRUE(plot.is_coloured(curve.right - 20, curve.bottom - 2));
}

std::vector<std::string> labels_of(const AxisScale& scale) {
  std::vector<std::string> labels;
  for (const Tick& tick : scale.ticks()) labels.push_back(tick.label);
  return labels;
}

TEST(AxisScale, LabelsAreRoundShortAndWhereTheirValuesAre) {
  const AxisScale plain = AxisScale::linear({-0.3, 0.7}, 6);
  EXPECT_THAT(labels_of(plain), ElementsAre("−0.2", "0.0", "0.2", "0.4", "0.6"));
  EXPECT_NEAR(plain.ticks()[1].share, 0.3, 1e-15);
  EXPECT_EQ(plain.note(), "");

  const AxisScale narrow = AxisScale::linear({0.25 - 2.1e-9, 0.25 + 2.1e-9}, 6);
  EXPECT_THAT(labels_of(narrow), ElementsAre("−2", "−1", "0", "1", "2"));
  EXPECT_EQ(narrow.note(), "×10⁻⁹ + 0.25");

  const AxisScale decades = AxisScale::logarithmic({3e-4, 20}, 4);
  EXPECT_THAT(labels_of(decades), ElementsAre("10⁻⁴", "10⁻²", "10⁰", "10²"));
  EXPECT_NEAR(decades.share(0.1), 0.5, 1e-15);
}

TEST(Font, HasGreekAndAccentedLatin) {
  Font font;
  const auto pixels_of = [&](const char* text) {
    Canvas canvas(30, 30);
    font.write(canvas, text, {5, 15}, Align::left, title_text);
    return std::string(canvas.row(0), canvas.row(30));
  };
  // The first is for private use, so it gives the box that stands for a missing character.
  std::set<std::string> shapes;
  for (const char* text : {"\U000F0000", " ", "e", "é", "ő", "φ", "Ω", "⁻"}) {
    EXPECT_TRUE(shapes.insert(pixels_of(text)).second) << text;
  }
}

TEST(PictureNames, AreSafeAndDifferWhereCaseDoesNotCount) {
  EXPECT_THAT(file_stems({"u", "U", "φ", "Φ", "ψ", "é", "É", "../a b", "..:a*b", "-r", "con", ""}),
              ElementsAre("u", "U-2", "φ", "Φ-4", "ψ", "é", "É-7", "___a_b", "___a_b-9", "_r",
                          "con-11", "_"));
  const std::string endless(1000, 'a');
  EXPECT_THAT(file_stems({endless + "1", endless + "2"}),
              ElementsAre(endless.substr(0, 48), endless.substr(0, 48) + "-2"));
}

TEST(Table, NamesAreNoFormulasAndReadBackAsTheyWere) {
  const ScratchFolder folder;
  const std::vector<std::string> names{"=1+1", "+a", "-a,b", "@\"c\"", "\td", "e-f\ng", "'h"};
  DiagnosticsFile(folder / "t.csv", names).append(0.5, {1, 2, 3, 4, 5, 6, -1e-300});
  EXPECT_THAT(
      read_file(folder / "t.csv"),
      testing::StartsWith("time,'=1+1,'+a,\"'-a,b\",\"'@\"\"c\"\"\",\"'\td\",\"e-f\ng\",'h\n"));

  const std::vector<Curve> columns = read_columns(folder / "t.csv");
  ASSERT_EQ(columns.size(), 8U);
  for (std::size_t i = 0; i < names.size(); ++i) EXPECT_EQ(columns[i + 1].name, names[i]);
  EXPECT_THAT(columns[7].values, ElementsAre(-1e-300));
}

}  // namespace
}  // namespace meshwave::detail
