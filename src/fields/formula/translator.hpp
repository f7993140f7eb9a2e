// From formulas to expressions, with the checks on their names and shapes.

#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <meshwave/fields/formula/builtins.hpp>
#include <meshwave/fields/formula/linear_form.hpp>
#include <meshwave/fields/formula/parity.hpp>
#include <meshwave/fields/formula/parser.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {

/// The names that a user has given. It points to their formulas, which must outlive it.
class Names {
 public:
  enum class Kind { parameter, definition, field, fourier_operator };

  /// The extent of each index of a value: none for a scalar, and one for a vector.
  using Shape = std::vector<int>;

  /// A real or complex field.
  struct Scalar {
    /// Among all such, and of its real part among all real components.
    int index;
    int component;
    bool is_complex;
    int parity;
  };

  struct Entry {
    Kind kind;
    /// A field's is its start, or null if that is given as values.
    const Formula* formula;
    /// Starts messages about the name.
    std::string where;
    /// A field's: its shape, and each of its components.
    Shape shape{};
    std::vector<Scalar> scalars{};
    /// A parameter's, for Graph::parameter, if it may change.
    std::optional<int> slot{};
    const FourierOperator* fourier_operator = nullptr;
  };

  /// @throws InputError if the name is malformed, reserved or taken.
  void declare(const std::string& name, Entry entry);
  void declare_all(Kind kind, const std::vector<NamedFormula>& named);

  const Entry* find(std::string_view name) const;
  /// The same name, in memory that lasts as long as this does.
  std::string_view spelling(std::string_view name) const { return entries_.find(name)->first; }
  std::vector<std::string> all() const;
  /// One for each name that hides a built-in one.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::map<std::string, Entry, std::less<>> entries_;
  std::vector<std::string> warnings_;
};

const char* to_string(Names::Kind kind);

/// Turns formulas into expressions of a Graph, and checks their names and types.
class Translator {
 public:
  enum class Context {
    /// A field's name stands for its start, and random numbers may be drawn.
    start,
    /// A field's name stands for its present value.
    running,
    /// kx, ky, kz and k2 stand for the wavenumbers of parity 0.
    symbol,
  };

  /// One component of a value.
  struct Scalar {
    ComplexExpr expr{};
    LinearForm form{};
    bool is_random = false;
    /// As written, even if a parameter happens to make the imaginary part zero.
    bool is_complex = false;

    static Scalar atom(ComplexExpr expr, std::string_view text) { return {expr, {expr, text}}; }
    /// Whether it differs both from point to point and from step to step, as fields do.
    bool evolves() const;
  };

  /// What any part of a formula stands for. Most steps act on each component alike.
  struct Value {
    Names::Shape shape;
    /// With the last index running fastest.
    std::vector<Scalar> components;

    explicit Value(Names::Shape extents = {}) : shape(std::move(extents)) {}
    Value(Scalar scalar) { components.push_back(std::move(scalar)); }
    bool is_scalar() const { return shape.empty(); }
    /// The extent of its first index, or 0.
    int length() const { return is_scalar() ? 0 : shape[0]; }
  };

  /// Without a mesh, formulas cannot use coordinates, spacings, derivatives or reductions.
  Translator(Graph& graph, const Names& names, const Mesh* mesh, Context context)
      : graph_(graph), names_(names), mesh_(mesh), context_(context) {}

  /// All throw InputError.
  Scalar translate_scalar(const Formula& formula);
  /// For a formula that must have the shape of a field: the components.
  std::vector<Scalar> translate_for(const Names::Entry& field, const Formula& formula);
  const Value& value_of(const std::string& name);
  /// H and A of an operator, as define_operator() gives them.
  const std::array<std::optional<Derivative>, 2>& parts_of(const FourierOperator& user);

 private:
  /// The formula being read.
  struct Scope {
    const Formula& formula;
    /// With the count of draws so far, this keys random numbers.
    std::string_view owner;
    int draws = 0;
  };

  Value translate(const Formula& formula);
  Value read(Scope scope);
  Value step(Scope& scope, const Syntax& syntax, std::span<Value> arguments);
  /// Null for `function` stands for an operator, here and in call().
  Value on_each_component(Scope& scope, const Syntax& syntax, const Function* function,
                          std::span<Value> arguments);
  Value named(const Scope& scope, const Syntax& syntax);
  Value define(const std::string& name, const Names::Entry& entry);
  static Scalar binary(const Scope& scope, const Syntax& syntax, Scalar a, Scalar b);
  static Expr real_value(const Formula& formula, const Syntax& syntax, const Scalar& value);
  /// Of those arguments that are not scalars.
  static Names::Shape common_shape(const Scope& scope, const Syntax& syntax,
                                   std::span<const Value> arguments);

  // In field_values.cpp.
  Value present_value(const std::string& name, const Names::Entry& field) const;
  Value start_of(const std::string& name, const Names::Entry& field);

  // In calls.cpp.
  Scalar call(Scope& scope, const Syntax& syntax, const Function* function,
              std::span<Scalar> arguments);
  ComplexExpr call_on_values(Scope& scope, const Syntax& syntax, const Function& function,
                             std::span<const Scalar> arguments);
  /// For the functions that combine components.
  Value call_on_vectors(const Scope& scope, const Syntax& syntax, std::span<const Value> arguments);

  /// Null for a user's operator.
  const Function* function_called(const Scope& scope, const Syntax& syntax) const;
  Scalar differentiated(const Derivative& derivative, Scalar value) const;
  /// For an operator that reaches across the box, and so needs one series for all its terms.
  Scalar as_one_series(Scalar value, std::string_view text, bool is_poisson);
  Parity series_for(const Scalar& value, bool is_poisson);
  /// That series must not depend on the value of a changing parameter.
  void require_known_series(const Scope& scope, const Syntax& syntax, ComplexExpr value);
  Parities& parities();
  Scalar apply_operator(const FourierOperator& user, const Scalar& value);

  const Mesh& mesh_with_axis(const Scope& scope, const Syntax& syntax, int axis) const;
  [[noreturn]] void refuse_unknown(const Scope& scope, const Syntax& syntax) const;

  Graph& graph_;
  const Names& names_;
  const Mesh* mesh_;
  Context context_;
  std::map<std::string, Value, std::less<>> known_;
  std::map<std::string, std::array<std::optional<Derivative>, 2>> operators_;
  std::optional<Parities> parities_;
  ExpansionLimits limits_;
  /// The names whose formulas are being read, outermost first.
  std::vector<std::string> chain_;
};

/// Graph::require_finite, with a message about a formula.
void require_finite(ComplexExpr value, const Formula& formula, std::string_view message);

}  // namespace meshwave::detail
