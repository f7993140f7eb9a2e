#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <meshwave/fields/formula/builtins.hpp>
#include <meshwave/fields/formula/linear_form.hpp>
#include <meshwave/fields/formula/names.hpp>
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
  };

  struct Value {
    ComplexExpr expr;
    LinearForm form;
    bool is_random = false;
    /// As written, even if a parameter happens to make the imaginary part zero.
    bool is_complex = false;
  };

  /// Without a mesh, formulas cannot use coordinates, spacings, derivatives or reductions.
  Translator(Graph& graph, const Names& names, const Mesh* mesh, Context context)
      : graph_(graph), names_(names), mesh_(mesh), context_(context) {}

  /// Both throw InputError.
  Value translate(const Formula& formula);
  const Value& value_of(const std::string& name);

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
  Value binary(const Scope& scope, const Syntax& syntax, Value a, Value b) const;
  Value call(Scope& scope, const Syntax& syntax, std::span<Value> arguments);
  ComplexExpr call_on_values(Scope& scope, const Syntax& syntax, const Function& function,
                             std::span<const Value> arguments);

  const Mesh& mesh_with_axis(const Scope& scope, const Syntax& syntax, int axis) const;
  [[noreturn]] void refuse_unknown(const Scope& scope, const Syntax& syntax) const;

  Graph& graph_;
  const Names& names_;
  const Mesh* mesh_;
  Context context_;
  std::map<std::string, Value, std::less<>> known_;
  /// The names whose formulas are being read, outermost first.
  std::vector<std::string> chain_;
};

[[noreturn]] void refuse_complex_for_real_field(const Formula& formula);

}  // namespace meshwave::detail
