#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <fmt/format.h>

#include <meshwave/io/pscf/basis_file.hpp>

namespace meshwave::detail {
namespace {

struct BasisRow {
  Token first;
  std::vector<double> values{};
  Index g{};
  int star_size = 0;
};

BasisRow read_basis_row(Tokens& tokens, const FieldHeader& header) {
  BasisRow row{tokens.peek()};
  row.values.resize(header.columns);
  for (double& value : row.values) value = tokens.next().real("a coefficient");
  std::array<int, 3> g{};
  for (int axis = 0; axis < header.cell.dimension(); ++axis) {
    g[axis] = tokens.next().whole("an index of a wave", -Token::largest);
  }
  row.g = {g[0], g[1], g[2]};
  row.star_size = tokens.next().whole("the size of a star", 1);
  return row;
}

std::vector<BasisRow> read_basis_rows(Tokens& tokens, const FieldHeader& header,
                                      const StarBasis& basis) {
  const Token label = tokens.next();
  if (label.text != "N_basis" && label.text != "N_star") {
    const bool is_grid = label.text == "mesh" || label.text == "ngrid";
    label.fail_expecting("\"N_basis\"",
                         is_grid ? " Read a grid with an RGRID or KGRID command." : "");
  }
  const int count = tokens.next().whole(label.text, 1);
  std::vector<BasisRow> rows;
  while (std::ssize(rows) < count && !tokens.peek().text.empty()) {
    rows.push_back(read_basis_row(tokens, header));
  }
  // PSCF would have stopped reading at the size of its basis.
  if (std::ssize(rows) < std::min(count, basis.size())) {
    tokens.peek().fail(fmt::format("{} is {}, but the file ends after {} rows. Was it cut off?",
                                   label.text, count, rows.size()));
  }
  if (const Token more = tokens.find_more_data(); !more.text.empty()) {
    more.fail(fmt::format(
        "{} is {}, but the numbers go on after so many rows. Raise it, or remove the rest.",
        label.text, count));
  }
  return rows;
}

void require_distinct_waves(const std::vector<BasisRow>& rows) {
  std::map<std::array<std::int64_t, 3>, std::int64_t> lines;
  for (const BasisRow& row : rows) {
    const auto [earlier, is_new] = lines.try_emplace({row.g.x, row.g.y, row.g.z}, row.first.line);
    if (is_new) continue;
    row.first.fail(
        fmt::format("this row repeats the wave of line {}. Keep one of them.", earlier->second));
  }
}

/// Whether the rows name each function once, as those written for this mesh do.
bool is_whole_basis(const std::vector<BasisRow>& rows, const StarBasis& basis) {
  if (std::ssize(rows) != basis.size()) return false;
  std::vector<bool> is_named(basis.size());
  for (const BasisRow& row : rows) {
    const StarBasis::Star& star = basis.stars()[basis.wave(row.g).star];
    if (star.is_cancelled() || star.size() != row.star_size || is_named[star.function])
      return false;
    is_named[star.function] = true;
  }
  return true;
}

/// Why the row cannot be used, or null. `partner` is the next row, if that is of the opposite wave.
/// `is_alone` if no other row is of its star.
const char* misfit_of(const BasisRow& row, const BasisRow* partner, const StarBasis& basis,
                      bool is_alone) {
  const StarBasis::Wave& wave = basis.wave(row.g);
  const StarBasis::Star& star = basis.stars()[wave.star];
  if (star.is_cancelled()) return "the group cancels its star";
  if (star.size() != row.star_size) return "its star has another size";
  if (star.side != 0) return partner != nullptr ? nullptr : "the opposite wave does not follow it";
  const bool is_named_so = is_alone || &wave == &basis.waves()[star.characteristic];
  return is_named_so ? nullptr : "another row is of the same star";
}

}  // namespace

BasisFields read_basis(Tokens& tokens, const FieldHeader& header, const StarBasis& basis) {
  const std::vector<BasisRow> rows = read_basis_rows(tokens, header, basis);
  require_distinct_waves(rows);
  std::vector<int> rows_of_star(basis.stars().size());
  for (const BasisRow& row : rows) ++rows_of_star[basis.wave(row.g).star];
  // A skew cell's shortest images change with its shape, so a file for this mesh may name others.
  const bool is_whole = is_whole_basis(rows, basis);
  BasisFields fields{std::vector(header.columns, std::vector<double>(basis.size()))};
  int misfits = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const BasisRow& row = rows[i];
    const BasisRow* next = i + 1 < rows.size() ? &rows[i + 1] : nullptr;
    if (!is_whole && basis.wave(row.g).g() != row.g) {
      if (next != nullptr && next->g == opposite(row.g)) ++i;
      continue;
    }
    const bool is_open = basis.stars()[basis.wave(row.g).star].side != 0;
    const bool is_paired =
        is_open && next != nullptr && &basis.wave(next->g) == &basis.wave(opposite(row.g));
    if (is_paired) ++i;
    const bool is_alone = rows_of_star[basis.wave(row.g).star] == 1;
    if (const char* misfit = misfit_of(row, is_paired ? next : nullptr, basis, is_alone)) {
      if (misfits++ > 0) continue;
      fields.warning = fmt::format("{}: this row is left out, as {} on a mesh of {}.",
                                   row.first.where(), misfit, to_string(basis.mesh()));
      continue;
    }
    for (int column = 0; column < header.columns; ++column) {
      basis.assign(fields.coefficients[column], row.g, row.values[column],
                   is_paired ? next->values[column] : 0);
    }
  }
  if (misfits > 1) fields.warning += fmt::format(" In all, {} stars do not fit.", misfits);
  return fields;
}

void write_basis(TextWriter& out, const FieldHeader& header, const StarBasis& basis,
                 std::span<const std::vector<double>> coefficients) {
  write_header(out, header);
  out.text("N_basis\n").whole(basis.size(), 16).end_line();
  for (const StarBasis::Star& star : basis.stars()) {
    if (star.is_cancelled()) continue;
    for (const std::vector<double>& column : coefficients) out.real(column[star.function], 23, 13);
    out.text("   ");
    write_indices(out, basis.waves()[star.characteristic].g(), basis.dimension(), 5);
    out.whole(star.size(), 5).end_line();
  }
}

}  // namespace meshwave::detail
