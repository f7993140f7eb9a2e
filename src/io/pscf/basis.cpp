// Finds the stars of a group on a mesh, in the order and with the phases that PSCF has.
#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <new>
#include <numbers>

#include <meshwave/io/pscf/basis.hpp>
#include <meshwave/solvers/polymer/waves.hpp>

namespace meshwave::detail {
namespace {

auto aligned_for_fftw(std::size_t count) {
  static constexpr std::align_val_t alignment{64};
  const auto release = [](double* values) { ::operator delete(values, alignment); };
  return std::unique_ptr<double[], decltype(release)>(
      static_cast<double*>(::operator new(count * sizeof(double), alignment)));
}

constexpr int whole_turn = StarBasis::whole_turn;

int within_a_turn(std::int64_t phase) {
  return static_cast<int>((phase % whole_turn + whole_turn) % whole_turn);
}

/// Half of an even phase, such that it lies above minus a quarter turn and up to a quarter turn.
int halved(int phase) {
  const int even = within_a_turn(phase);
  return (2 * even > whole_turn ? even - whole_turn : even) / 2;
}

/// Exact at quarter turns.
std::complex<double> turn_by(int phase) {
  constexpr std::complex<double> quarters[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
  if (phase % (whole_turn / 4) == 0) return quarters[phase / (whole_turn / 4)];
  return std::polar(1.0, 2 * std::numbers::pi * phase / whole_turn);
}

}  // namespace

Spectrum::Spectrum(Extents mesh) : mesh_(mesh), half_((mesh.x / 2 + 1) * mesh.y * mesh.z) {}

std::complex<double> Spectrum::operator()(Index g) const {
  const Index p = wrapped(g, mesh_);
  if (2 * p.x <= mesh_.x) return half_[linear_index(p)];
  return conj(half_[linear_index(wrapped(opposite(p), mesh_))]);
}

void Spectrum::set(Index g, std::complex<double> amplitude) {
  const Index p = wrapped(g, mesh_);
  const Index mirror = wrapped(opposite(p), mesh_);
  if (p == mirror) amplitude.imag(0);
  if (2 * mirror.x <= mesh_.x) half_[linear_index(mirror)] = conj(amplitude);
  if (2 * p.x <= mesh_.x) half_[linear_index(p)] = amplitude;
}

Spectrum GridTransform::spectrum_of(std::span<const double> grid) const {
  Spectrum spectrum(mesh_);
  const auto points = aligned_for_fftw(grid.size());
  const auto modes = aligned_for_fftw(2 * spectrum.half_.size());
  std::ranges::copy(grid, points.get());
  fftw_.forward(points.get(), modes.get());
  const double scale = 1 / static_cast<double>(grid.size());
  for (std::size_t i = 0; i < spectrum.half_.size(); ++i) {
    spectrum.half_[i] = {scale * modes[2 * i], scale * modes[2 * i + 1]};
  }
  return spectrum;
}

std::vector<double> GridTransform::grid_of(const Spectrum& spectrum) const {
  const auto points = aligned_for_fftw(mesh_.count());
  const auto modes = aligned_for_fftw(2 * spectrum.half_.size());
  for (std::size_t i = 0; i < spectrum.half_.size(); ++i) {
    modes[2 * i] = spectrum.half_[i].real();
    modes[2 * i + 1] = spectrum.half_[i].imag();
  }
  fftw_.inverse(modes.get(), points.get());
  return {points.get(), points.get() + mesh_.count()};
}

/// Splits a mesh's waves into stars, and puts those in order. Each star costs one application of
/// each operation, so the whole costs a few for each wave.
class StarBasis::Finder {
 public:
  /// A closed star, or an open one and then its opposite, with as many waves each.
  struct Family {
    int first_wave = 0;
    int star_size = 0;
    bool is_open = false;
    bool is_cancelled = false;
    double k_squared = 0;
  };

  Finder(const StarBasis& basis, const SpaceGroup& group, const UnitCell& cell)
      : basis_(basis), group_(group), shortest_(cell, basis.mesh_) {
    const Extents mesh = basis.mesh_;
    waves_.reserve(mesh.count());
    found_at_.assign(mesh.count(), unseen);
    std::int64_t index = 0;
    for (Index g; g.x < mesh.x; ++g.x) {
      for (g.y = 0; g.y < mesh.y; ++g.y) {
        for (g.z = 0; g.z < mesh.z; ++g.z) {
          if (found_at_[index++] == unseen) add_family(g);
        }
      }
    }
    sort_families();
  }

  const std::vector<Family>& families() const { return families_; }
  std::span<const Wave> star(const Family& family, int which) const {
    return std::span(waves_).subspan(family.first_wave + which * family.star_size,
                                     family.star_size);
  }

 private:
  static constexpr int unseen = -1;

  void add_wave(Index g, int phase) {
    found_at_[basis_.linear_index(g)] = static_cast<int>(waves_.size());
    const Index image = shortest_(g);
    waves_.push_back(
        {{static_cast<int>(image.x), static_cast<int>(image.y), static_cast<int>(image.z)},
         0,
         phase});
  }

  /// x -> Rx + t gives F(GR) = F(G) exp(2 pi i G.t). False if two operations disagree.
  bool add_orbit(Index g) {
    bool agree = true;
    for (const auto& [r, t] : group_.operations()) {
      const auto turned = [&, &r = r](int j) {
        return g.x * r[0][j] + g.y * r[1][j] + g.z * r[2][j];
      };
      const Index member{turned(0), turned(1), turned(2)};
      const int phase = within_a_turn(2 * (g.x * t[0] + g.y * t[1] + g.z * t[2]));
      const int found = found_at_[basis_.linear_index(member)];
      if (found == unseen) {
        add_wave(member, phase);
      } else {
        agree &= waves_[found].phase == phase;
      }
    }
    return agree;
  }

  void add_family(Index g) {
    Family family{.first_wave = static_cast<int>(waves_.size())};
    // The shortest image keeps the indices small, and so wrapping them quick.
    const Index image = shortest_(g);
    family.is_cancelled = !add_orbit(image);
    family.star_size = static_cast<int>(waves_.size()) - family.first_wave;
    family.is_open = found_at_[basis_.linear_index(opposite(g))] == unseen;
    family.k_squared = shortest_.k_squared(image);
    if (family.is_open) add_orbit(opposite(image));
    families_.push_back(family);
  }

  /// Families were found in the order of their least waves, which decides between equal k^2.
  void sort_families() {
    std::ranges::sort(families_, {}, &Family::k_squared);
    for (auto first = families_.begin(); first != families_.end();) {
      const double limit = first->k_squared + std::max(1e-8, 1e-13 * first->k_squared);
      const auto end = std::find_if(first, families_.end(),
                                    [&](const Family& each) { return each.k_squared > limit; });
      std::ranges::sort(first, end, {}, &Family::first_wave);
      first = end;
    }
  }

  const StarBasis& basis_;
  const SpaceGroup& group_;
  ShortestWave shortest_;
  std::vector<Wave> waves_;
  std::vector<int> found_at_;
  std::vector<Family> families_;
};

StarBasis::StarBasis(const SpaceGroup& group, const UnitCell& cell, Extents mesh)
    : mesh_(mesh), dimension_(cell.dimension()), wave_at_(mesh.count()), turns_(whole_turn) {
  group.require_fit(mesh);
  group.require_fit(cell);
  const Finder finder(*this, group, cell);
  waves_.reserve(mesh.count());
  for (const Finder::Family& family : finder.families()) {
    add_star(finder.star(family, 0), family.is_open ? 1 : 0, family.is_cancelled);
    if (family.is_open) add_star(finder.star(family, 1), -1, family.is_cancelled);
  }
}

void StarBasis::add_star(std::span<const Wave> members, int side, bool is_cancelled) {
  const auto first = static_cast<int>(waves_.size());
  waves_.insert(waves_.end(), members.begin(), members.end());
  std::ranges::sort(waves_.begin() + first, waves_.end(), std::greater{}, &Wave::indices);
  Star star{first, static_cast<int>(waves_.size()), first, side, is_cancelled ? -1 : size_++};
  for (int i = first; i < star.end_wave; ++i) {
    waves_[i].star = static_cast<int>(stars_.size());
    wave_at_[linear_index(waves_[i].g())] = i;
  }
  if (side < 0) {
    star.characteristic =
        wave_at_[linear_index(opposite(waves_[stars_.back().characteristic].g()))];
  }
  if (!is_cancelled) set_phases(star);
  stars_.push_back(star);
}

void StarBasis::set_phases(Star& star) {
  const Wave& named = waves_[star.characteristic];
  int origin = named.phase;
  // A closed star's function is real if opposite waves have opposite phases.
  if (star.side == 0) origin += halved(wave(opposite(named.g())).phase - named.phase);
  for (int i = star.first_wave; i < star.end_wave; ++i) {
    const int phase = waves_[i].phase = within_a_turn(waves_[i].phase - origin);
    if (turns_[phase] == 0.0) turns_[phase] = turn_by(phase);
  }
}

std::complex<double> StarBasis::amplitude(const Wave& wave) const {
  const Star& star = stars_[wave.star];
  return star.is_cancelled() ? 0.0 : turns_[wave.phase] / std::sqrt(star.size());
}

Spectrum StarBasis::spectrum_of(std::span<const double> coefficients) const {
  Spectrum spectrum(mesh_);
  for (const Star& star : stars_) {
    if (star.is_cancelled() || star.side < 0) continue;
    std::complex<double> factor = coefficients[star.function];
    if (star.side > 0) factor.imag(-coefficients[star.function + 1]);
    factor /= std::sqrt((star.side > 0 ? 2 : 1) * star.size());
    for (const Wave& wave : waves_of(star)) spectrum.set(wave.g(), factor * turns_[wave.phase]);
  }
  return spectrum;
}

std::vector<double> StarBasis::coefficients_of(const Spectrum& spectrum) const {
  std::vector<double> coefficients(size_);
  for (const Star& star : stars_) {
    if (star.is_cancelled() || star.side < 0) continue;
    std::complex<double> sum;
    for (const Wave& wave : waves_of(star)) sum += spectrum(wave.g()) * conj(turns_[wave.phase]);
    sum *= std::sqrt((star.side > 0 ? 2.0 : 1.0) / star.size());
    coefficients[star.function] = sum.real();
    if (star.side > 0) coefficients[star.function + 1] = 0 - sum.imag();
  }
  return coefficients;
}

StarBasis::Asymmetry StarBasis::asymmetry_of(const Spectrum& spectrum) const {
  const Spectrum symmetric = spectrum_of(coefficients_of(spectrum));
  double largest = 0;
  double off = 0;
  double all = 0;
  for (const Wave& wave : waves_) {
    const std::complex<double> given = spectrum(wave.g());
    const double square = norm(given - symmetric(wave.g()));
    largest = std::max(largest, square);
    off += square;
    all += norm(given);
  }
  return {std::sqrt(largest), off > 0 ? std::sqrt(off / all) : 0};
}

void StarBasis::assign(std::span<double> coefficients, Index g, double first, double second) const {
  const Wave& named = wave(g);
  const Star& star = stars_[named.star];
  if (star.side == 0) {
    // The two bases' functions differ by a sign at most.
    const bool is_same = within_a_turn(named.phase + halved(-2 * named.phase)) == 0;
    coefficients[star.function] = is_same ? first : -first;
    return;
  }
  const std::complex<double> ours = std::complex(first, -second) * conj(turns_[named.phase]);
  const int function = star.side > 0 ? star.function : star.function - 1;
  coefficients[function] = ours.real();
  coefficients[function + 1] = -star.side * ours.imag();
}

}  // namespace meshwave::detail
