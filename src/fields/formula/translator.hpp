#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <meshwave/fields/formula/builtins.hpp>
#include <meshwave/fields/formula/expansion_limits.hpp>
#include <meshwave/fields/formula/linear_form.hpp>
#include <meshwave/fields/formula/names.hpp>
#include <meshwave/fields/formula/parity.hpp>
#include <meshwave/fields/formula/parser.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {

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

  /// A scalar, or a vector of them.
  struct Value {
    ComplexExpr expr{};
    LinearForm form{};
    bool is_random = false;
    /// As written, even if a parameter happens to make the imaginary part zero.
    bool is_complex = false;
    /// A vector has these, and no `expr` or `form`.
    std::vector<Value> components{};

    static Value atom(ComplexExpr expr, std::string_view text) { return {expr, {expr, text}}; }
    bool is_vector() const { return !components.empty(); }
  };

  /// Without a mesh, formulas cannot use coordinates, spacings, derivatives or reductions.
  Translator(Graph& graph, const Names& names, const Mesh* mesh, Context context)
      : graph_(graph), names_(names), mesh_(mesh), context_(context) {}

  /// All throw InputError.
  Value translate(const Formula& formula);
  Value translate_scalar(const Formula& formula);
  /// For a formula that must have the shape of a field: one value for each of its scalars.
  std::vector<Value> translate_for(const Names::Entry& field, const Formula& formula);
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

  Value read(Scope scope);
  Value step(Scope& scope, const Syntax& syntax, std::span<Value> arguments);
  Value named(const Scope& scope, const Syntax& syntax);
  Value define(const std::string& name, const Names::Entry& entry);
  Value present_value(const std::string& name, const Names::Entry& field) const;
  Value start_of(const std::string& name, const Names::Entry& field);
  Value binary(const Scope& scope, const Syntax& syntax, Value a, Value b) const;
  static Expr real_value(const Formula& formula, const Syntax& syntax, const Value& value);

  // In calls.cpp.
  Value call(Scope& scope, const Syntax& syntax, std::span<Value> arguments);
  ComplexExpr call_on_values(Scope& scope, const Syntax& syntax, const Function& function,
                             std::span<const Value> arguments);

  /// Null for a user's operator.
  const Function* function_called(const Scope& scope, const Syntax& syntax) const;
  Value differentiated(const Derivative& derivative, Value value) const;
  /// For an operator that reaches across the box, and so needs one series for all its terms.
  Value as_one_series(Value value, std::string_view text, bool is_poisson);
  Parity series_for(const Value& value, bool is_poisson);
  Parities& parities();
  Value apply_operator(const FourierOperator& user, const Value& value);

  // In vectors.cpp.
  Value vector_step(Scope& scope, const Syntax& syntax, std::span<Value> arguments);
  Value on_each_component(Scope& scope, const Syntax& syntax, std::span<Value> arguments);
  Value call_vector_function(const Scope& scope, const Syntax& syntax,
                             std::span<const Value> arguments);
  static std::size_t common_size(const Scope& scope, const Syntax& syntax,
                                 std::span<const Value> arguments);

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

}  // namespace meshwave::detail
