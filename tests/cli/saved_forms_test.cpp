#include <clocale>
#include <cmath>
#include <functional>
#include <locale>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/io/pscf/field_store.hpp>
#include <meshwave/io/read_input.hpp>
#include <meshwave/run/runner.hpp>

#include "cli/small_inputs.hpp"
#include "pscf/inputs.hpp"
#include "support/program.hpp"

namespace {

using namespace meshwave::detail;
using testing::AllOf;
using testing::HasSubstr;
using Form = std::function<std::string(std::string)>;

Form with_each(std::string old, std::string with) {
  return [old = std::move(old), with = std::move(with)](std::string text) {
    for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size())
      text.replace(at, old.size(), with);
    return text;
  };
}

Form in_utf16(bool is_big_endian) {
  return [=](const std::string& text) {
    std::string bytes;
    for (const char16_t unit :
         std::filesystem::path("\ufeff" + with_each("\n", "\r\n")(text)).u16string()) {
      bytes += static_cast<char>(unit >> (is_big_endian ? 8 : 0));
      bytes += static_cast<char>(unit >> (is_big_endian ? 0 : 8));
    }
    return bytes;
  };
}

/// Each form on its own, of those that any file may take and of `more`.
std::vector<Form> forms_with(std::vector<Form> more) {
  more.insert(more.end(), {[](const std::string& text) { return "\ufeff" + text; },
                           [](const std::string& text) { return text.substr(0, text.size() - 1); },
                           with_each("\n", "\r\n"), with_each("\n", "\r"), with_each(" ", "\t")});
  return more;
}

Outcome run_text(const std::string& text, const std::string& options = "") {
  const ScratchFolder folder;
  write_file(folder / "mes données/été 1.toml", text);
  return run_program("run 'mes données/été 1.toml' --device cpu --threads 1 --json " + options,
                     folder);
}

TEST(SavedForms, EachOfAnEquationGivesItsAnswer) {
  for (const Form& form :
       forms_with({with_each("[16]", "16.0"), with_each("1.0", "1"), with_each("\"ν\"", "ν"),
                   with_each("[\"2*pi\"]", "'2×pi'"), with_each("etdrk4", "ETDRK4"),
                   with_each("u^2", "uˆ2"), with_each(" * ", "\u00a0∗\u202f"),
                   with_each("0.5", "\"1 − 1÷2\"")})) {
    const Outcome run = run_text(form(decaying_wave));
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_NEAR(run.json()["diagnostics"]["power"], std::exp(-1) / 2, 1e-14);
  }
}

TEST(SavedForms, EachOfAMeltGivesItsAnswer) {
  for (const Form& form :
       forms_with({with_each("[8]", "8.0"), with_each("[1.5]", "1.5"), with_each("1.0", "1"),
                   with_each("lamellar", "LAMELLAR"), with_each("A", "α")})) {
    const Outcome run = run_text(form(mixed_melt));
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_NEAR(run.json()["free_energy"], 4.5 / 4 - 1, 1e-12);
  }
}

TEST(SavedForms, AnArgumentIsReadRightlyOrRefusedWithTheCause) {
  for (const char* half : {".5", "5E-1", "+0.5", "1/2", "'1 − 0.5'", "0.5\u00a0"}) {
    const Outcome run = run_text(decaying_wave, std::string("--set time.end=") + half);
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_NEAR(run.json()["diagnostics"]["power"], std::exp(-0.5) / 2, 1e-14) << half;
  }
  const std::pair<std::string, const char*> refused[] = {
      {"time.end=0,5", "with a point"},         {"time.end=2pi", "write *"},
      {"time.end=5.0D-1", "exponent with e"},   {"time.end=1\u200b", "invisible"},
      {"output.directory=“a”", "curly quotes"}, {"time.method=etd1\u00a0", "no-break"},
      {"“time.end=1”", "curly quotes"}};
  for (const auto& [assignment, cause] : refused) {
    const Outcome run = run_text(decaying_wave, "--set " + assignment);
    EXPECT_EQ(run.status, 2) << assignment;
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
}

Outcome run_pscf_files(const Form& form) {
  const ScratchFolder folder;
  write_file(folder / "param", form(lamellar_parameters));
  write_file(folder / "command", form("READ_W_BASIS w.bf\nITERATE\nFINISH\n"));
  write_file(folder / "mes données/w.bf", form(replaced(lamellar_field, "-4.0 4.0", "0.0 0.0")));
  return run_program("pscf -d 1 -p param -c command -i 'mes données/' --device cpu --json", folder);
}

TEST(SavedForms, EachOfPscfsFilesGivesItsAnswer) {
  for (const Form& form :
       forms_with({with_each("14.0", "1.4D+01"), with_each("7.0", ".7d1"),
                   with_each(" 2\n", " 2.0\n"), with_each("32", "32.0"), with_each("1.0", "1"),
                   with_each("lamellar", "Lamellar"), with_each(" ", "\u00a0")})) {
    const Outcome run = run_pscf_files(form);
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_NEAR(run.json()["free_energy"], 14.0 / 4 - 1, 1e-12);
  }
}

TEST(SavedForms, WhatPscfsFilesCannotHoldIsRefusedWithTheCause) {
  const auto refusal = [](const char* old, const char* with) {
    const Outcome run = run_pscf_files(with_each(old, with));
    EXPECT_EQ(run.status, 2) << with;
    return run.err;
  };
  EXPECT_THAT(refusal("14.0", "14,0"), AllOf(HasSubstr("param:13"), HasSubstr("with a point")));
  EXPECT_THAT(refusal("14.0", "−14.0"), AllOf(HasSubstr("param:13"), HasSubstr("plain minus")));
  EXPECT_THAT(refusal("7.0 7.0", "−7.0 7.0"), AllOf(HasSubstr("w.bf:9"), HasSubstr("plain minus")));
  EXPECT_THAT(refusal("mesh 32", "mesh 32.5"), HasSubstr("whole number"));
  EXPECT_THAT(refusal("FINISH", "WRITE_W_BASIS “a.bf”"), HasSubstr("without quotes"));
}

TEST(SavedForms, AnotherEncodingIsRefusedWithTheCause) {
  const std::pair<Form, const char*> encodings[] = {
      {in_utf16(false), "UTF-16"},
      {in_utf16(true), "UTF-16"},
      {[](const std::string& text) { return "\n# caf\xe9\n" + text; }, ":2: the byte 0xE9"}};
  for (const auto& [form, cause] : encodings) {
    for (const Outcome& run : {run_text(form(decaying_wave)), run_pscf_files(form)}) {
      EXPECT_EQ(run.status, 2);
      EXPECT_THAT(run.err, AllOf(HasSubstr(cause), HasSubstr("Save it as")));
    }
  }
}

/// As a host program may set them. The C locale changes only where a German one is installed.
class DecimalComma {
 public:
  DecimalComma() {
    std::locale::global({std::locale::classic(), new Punctuation});
    std::setlocale(LC_ALL, "de_DE.UTF-8");
  }
  ~DecimalComma() { std::locale::global(std::locale::classic()); }

 private:
  struct Punctuation : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\1"; }
  };
};

TEST(SavedForms, AHostProgramsLocaleChangesNothing) {
  const ScratchFolder folder;
  {
    const DecimalComma locale;
    Input input = parse_input(decaying_wave, "in.toml", {Override::parse("time.end=1.5")});
    input.directory = folder / "out";
    meshwave::Runner(*pde_simulation(input), {.directory = input.directory}).run();

    const PscfParameters parameters = parse_parameters(lamellar_parameters, "p", 1);
    EXPECT_EQ(parameters.mixture.ds, 0.02);
    FieldStore store(parameters, {});
    store.write(folder / "w.bf", FieldFormat::basis,
                store.parse(lamellar_field, "w", FieldFormat::basis));
    EXPECT_NEAR(store.read(folder / "w.bf", FieldFormat::basis).grids[0][0], 7 - 4 * std::sqrt(2),
                1e-12);
  }
  EXPECT_THAT(read_rows(folder / "out/diagnostics.csv").back(),
              testing::ElementsAre(1.5, testing::DoubleNear(std::exp(-1.5) / 2, 1e-14)));
  EXPECT_THAT(read_file(folder / "out/input.toml"), HasSubstr("end = 1.5\n"));
  EXPECT_THAT(read_file(folder / "w.bf"), HasSubstr("1.4500000000000e+00"));
}

}  // namespace
