#include <filesystem>
#include <numeric>

#include <fmt/format.h>

#include <meshwave/io/pscf/symmetry_files.hpp>
#include <meshwave/io/text.hpp>

namespace meshwave::detail {
namespace {

constexpr int denominator = SymmetryOperation::denominator;
/// Checking a group takes the square of its size. The largest in a conventional cell has 192.
constexpr int most_operations = 2048;

/// "1/2" or "0", in SymmetryOperation's units.
int read_translation(const Token& token) {
  const std::size_t slash = token.text.find('/');
  Token top = token;
  Token bottom = token;
  top.text = token.text.substr(0, slash);
  bottom.text = slash == std::string_view::npos ? "1" : token.text.substr(slash + 1);
  if (top.text.empty() || bottom.text.empty()) token.fail_expecting("a fraction such as 1/2");
  const std::int64_t scaled =
      std::int64_t{denominator} * top.whole("a translation's numerator", -denominator, denominator);
  const int divisor = bottom.whole("a translation's denominator", 1);
  if (scaled % divisor != 0) {
    token.fail_expecting(fmt::format("a fraction whose denominator divides {}", denominator));
  }
  return static_cast<int>((scaled / divisor % denominator + denominator) % denominator);
}

std::string fraction_text(int translation) {
  const int common = std::gcd(translation, denominator);
  return translation == 0 ? "0" : fmt::format("{}/{}", translation / common, denominator / common);
}

}  // namespace

SpaceGroup parse_group(std::string_view text, std::string_view file, int dimension) {
  Tokens tokens(text, file);
  tokens.expect("dim");
  tokens.next().whole("dim, as in the parameter file", dimension, dimension);
  const Token size = tokens.expect("size");
  std::vector<SymmetryOperation> operations(tokens.next().whole("size", 1, most_operations));
  for (SymmetryOperation& operation : operations) {
    for (int entry = 0; entry < dimension * dimension; ++entry) {
      operation.rotation[entry / dimension][entry % dimension] =
          tokens.next().whole("an entry of a rotation", -100, 100);
    }
    for (int i = 0; i < dimension; ++i) operation.translation[i] = read_translation(tokens.next());
  }
  if (const Token more = tokens.find_more_data(); !more.text.empty()) {
    more.fail(fmt::format("size is {}, but the operations go on. Raise it, or remove the rest.",
                          operations.size()));
  }
  return blaming(size.where(), [&] { return SpaceGroup(std::string(file), operations); });
}

SpaceGroup load_group(const std::string& name, int dimension) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(name, ignored)) return {name, dimension};
  return parse_group(read_text(name), name, dimension);
}

void write_group(TextWriter& out, const SpaceGroup& group, int dimension) {
  out.text("dim ").whole(dimension, 0).text("\nsize").whole(std::ssize(group.operations()), 0);
  out.end_line();
  for (const SymmetryOperation& operation : group.operations()) {
    out.end_line();
    for (int i = 0; i < dimension; ++i) {
      for (int j = 0; j < dimension; ++j) out.whole(operation.rotation[i][j], 3);
      out.end_line();
    }
    for (int i = 0; i < dimension; ++i)
      out.text(" ").word(fraction_text(operation.translation[i]), 0);
    out.end_line();
  }
}

void write_stars(TextWriter& out, const FieldHeader& header, const StarBasis& basis) {
  write_header(out, header);
  out.text("N_basis\n").whole(basis.size(), 19).end_line();
  for (const StarBasis::Star& star : basis.stars()) {
    if (star.is_cancelled()) continue;
    out.whole(star.function, 6).whole(&star - basis.stars().data(), 6).whole(star.size(), 5);
    out.whole(star.first_wave, 8).whole(star.end_wave, 8).whole(star.side, 4);
    write_indices(out, basis.waves()[star.characteristic].g(), basis.dimension(), 6);
    out.end_line();
  }
}

void write_waves(TextWriter& out, const FieldHeader& header, const StarBasis& basis) {
  std::int64_t count = 0;
  for (const StarBasis::Star& star : basis.stars()) count += star.is_cancelled() ? 0 : star.size();
  write_header(out, header);
  out.text("N_wave\n").whole(count, 16).end_line();
  std::int64_t row = 0;
  for (const StarBasis::Wave& wave : basis.waves()) {
    if (basis.stars()[wave.star].is_cancelled()) continue;
    out.whole(row++, 8).whole(&wave - basis.waves().data(), 8);
    write_indices(out, wave.g(), basis.dimension(), 5);
    const std::complex<double> amplitude = basis.amplitude(wave);
    out.whole(wave.star, 6).real(amplitude.real(), 17, 7).real(amplitude.imag(), 17, 7).end_line();
  }
}

}  // namespace meshwave::detail
