// The rows of [[stages]] and [scan], and the inputs that follow from them.
#include <algorithm>

#include <fmt/format.h>

#include <meshwave/fields/formula/parser.hpp>
#include <meshwave/io/input/families.hpp>
#include <meshwave/io/input/stages.hpp>
#include <meshwave/mesh/support/text.hpp>

namespace meshwave::detail {
namespace {

/// Their folders have six digits.
constexpr int most_runs = 1'000'000;

Value& section_in(Value& table, const std::string& name) {
  if (Value* const own = table.find(name)) return *own;
  return table.children.emplace_back(section_of(table, name));
}

void remove_entry(Value& table, std::string_view name) {
  std::erase_if(table.children, [&](const Value& each) { return each.name == name; });
}

/// Refuses an entry of a stage's section that the file's own lacks, unless `is_excused`.
void require_known(const Value& root, const Value& changes, const auto& is_excused) {
  std::vector<std::string> known;
  for (const Value& own : section_of(root, changes.name).children)
    known.emplace_back(family_of(own.name));
  for (const Value& change : changes.children) {
    const std::string name(family_of(change.name));
    if (std::ranges::count(known, name) > 0 || is_excused(name)) continue;
    change.refuse(fmt::format("the file has no \"{}\" in [{}].{}", name, changes.name,
                              did_you_mean(name, known)));
  }
}

}  // namespace

schema::Type stages_type() {
  using namespace schema;
  const auto any = [](std::string_view name, const char* type = "", std::string_view help = "",
                      Default otherwise = as_is) {
    return Key{name, custom(type, read_beforehand), otherwise, help};
  };
  const Key other =
      refused("*",
              "a stage may set parameters, define, time, the intervals of output, and a field's "
              "initial, rhs, solve, stiff, noise and after_step. Move this out of [[stages]].");
  const Keys of_field{any("initial"), any("rhs"),        any("solve"), any("stiff"),
                      any("noise"),   any("after_step"), other};
  constexpr std::string_view follows = "stages follow each other. Give each a duration.";
  return custom("Sections", read_beforehand, Form::sections,
                {any("duration", "Number above 0",
                     "How long it lasts, unless `time.stop_when` ends it sooner", required("10.0")),
                 any("prepare", "`true` or `false`",
                     "Whether it only prepares the start. Such stages come first.", "`false`"),
                 {"parameters", section({any("*")})},
                 {"define", section({any("*")})},
                 {"time", section({refused("start", follows), refused("end", follows), any("*")})},
                 {"output", section({any("every"), any("diagnostics_every"), other})},
                 {"fields", section({{"*", section(of_field)}})},
                 other});
}

Value with_stage(const Value& root, const Value& stage, bool is_first) {
  Value merged = root;
  remove_entry(merged, "stages");
  Value& time = section_in(merged, "time");
  if (const Value* const end = time.find("end"))
    end->refuse("the stages say how long the run is. Remove this.");
  if (stage.find("duration") == nullptr)
    stage.refuse("this stage has no duration. Add a line such as duration = 10.0.");
  Value end = *stage.find("duration");
  const Value* const start = time.find("start");
  end.text = fmt::format("({}) + ({})", start != nullptr ? as_formula(*start).text : "0",
                         as_formula(end).text);
  end.kind = Value::Kind::text;
  end.name = "end";
  time.children.push_back(end);

  // Only the first stage begins with the file's starts.
  for (Value& field : section_in(merged, "fields").children) {
    if (Value* const initial = field.find("initial"); initial != nullptr && !is_first) {
      initial->kind = Value::Kind::integer;
      initial->children.clear();
    }
  }
  for (Value changes : stage.children) {
    if (changes.kind != Value::Kind::table) continue;
    if (changes.name == "fields") {
      require_known(root, changes, [](const std::string&) { return false; });
      for (Value& field : changes.children) {
        Value* const initial = field.find("initial");
        if (initial != nullptr && initial->kind != Value::Kind::table) initial->name = "on_entry";
      }
    } else if (changes.name == "parameters" || changes.name == "define") {
      require_known(root, changes, [&](const std::string& name) { return mentions(root, name); });
    }
    merge_into(section_in(merged, changes.name), changes);
  }
  return merged;
}

std::int64_t Scan::members() const {
  std::int64_t count = seeds_of_each();
  for (const Parameter& each : parameters) count *= std::ssize(each.values);
  return count;
}

std::vector<std::size_t> Scan::choices_of(std::int64_t member) const {
  std::vector<std::size_t> choices(parameters.size());
  auto rest = static_cast<std::size_t>(member / seeds_of_each());
  for (std::size_t i = choices.size(); i-- > 0; rest /= parameters[i].values.size())
    choices[i] = rest % parameters[i].values.size();
  return choices;
}

schema::Type scan_type(std::optional<Scan>& scan, const NamedFormulas& names) {
  using namespace schema;
  const auto own = [&]() -> Scan& { return scan ? *scan : scan.emplace(); };
  const auto require_few = [=](const Value& blamed) {
    if (own().members() > most_runs)
      blamed.refuse(fmt::format("a scan may have {} runs, but this has more.", most_runs));
  };
  const auto read_parameters = [=, &names](const Value& table) {
    if (table.kind != Value::Kind::table) table.refuse_as_not("a table such as {g = [0, 10, 100]}");
    for (const Value& entry : table.children) {
      Scan::Parameter& each =
          own().parameters.emplace_back(Scan::Parameter{entry.name, as_list(entry)});
      std::erase(each.name, ' ');
      if (each.values.empty()) entry.refuse_as_not("at least one value");
      for (Value& value : each.values) {
        for (const Value& other : table.children) {
          if (other.name != entry.name && mentions(value, other.name))
            value.refuse(
                fmt::format("this uses {}, which is scanned too. Scan a factor, and multiply by it "
                            "in [parameters].",
                            other.name));
        }
        each.numbers.push_back(as_number(value, names));
        // A member must have the very number that it is listed under.
        if (value.kind != Value::Kind::text) continue;
        value.kind = Value::Kind::real;
        value.real = each.numbers.back();
        value.text.clear();
      }
      require_few(entry);
    }
  };
  const auto read_seeds = [=, &names](const Value& seeds) {
    own().seeds = static_cast<int>(as_whole(seeds, names, 1, most_runs));
    require_few(seeds);
  };
  const auto finish = [](const Value& table) {
    if (table.kind != Value::Kind::table) table.refuse_as_not("a section, [scan]");
  };
  return or_off(
      custom("Section", finish, Form::value,
             {{"parameters", or_off(custom("Table of lists", read_parameters)), "None",
               "The values of each parameter, as in `{g = [0, 10], nu = [0.1, 0.2]}`"},
              {"seeds", or_off(custom("Whole, from 1", read_seeds)), "One",
               "How many runs each combination has, with the seeds from `numerics.seed` on"}}));
}

void set_key(Value& root, const std::string& section, const std::string& name, Value value) {
  value.name = name;
  merge_into(section_in(root, section), {.children = {std::move(value)}});
}

Document member_of(const Document& whole, const Scan& scan, std::int64_t member,
                   std::uint64_t seed) {
  Document own = whole;
  remove_entry(own.root, "scan");
  for (std::size_t i = 0; const std::size_t choice : scan.choices_of(member)) {
    set_key(own.root, "parameters", scan.parameters[i].name, scan.parameters[i].values[choice]);
    ++i;
  }
  if (scan.seeds > 0)
    set_key(own.root, "numerics", "seed",
            {.kind = Value::Kind::integer,
             .integer = static_cast<std::int64_t>(seed + member % scan.seeds)});
  own.text = to_toml_file(own.root);
  return own;
}

}  // namespace meshwave::detail
