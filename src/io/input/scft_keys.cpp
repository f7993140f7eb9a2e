#include <meshwave/io/input/input_keys.hpp>

namespace meshwave::detail {
namespace {

InputKey scft_section() {
  return {
      "scft",
      {{"monomers"},
       {"chi"},
       {.name = "polymers", .entries = {{"blocks"}, {"phi"}, {"mu"}}, .repeats = true},
       {.name = "solvents", .entries = {{"monomer"}, {"size"}, {"phi"}, {"mu"}}, .repeats = true},
       {"model"},
       {"ds"},
       {"accuracy"},
       {"phase"},
       {"phases"},
       {"boundary", {{"parameter"}, {"range"}}},
       {"lattice"},
       {"cell"},
       {"group"},
       {"flexible"},
       {"tolerance"},
       {"norm"},
       {"max_iterations"},
       {"history"},
       {"stress_scale"},
       {"memory"},
       {"mask"},
       {"external"},
       {"start", {{"core"}, {"spheres"}, {"densities"}, {"fields"}, {"file"}}},
       {"film",
        {{"normal"},
         {"interface_thickness"},
         {"excluded_thickness"},
         {"chi_bottom"},
         {"chi_top"},
         {"bulk_free_energy"}}},
       {"sweep", {{"to"}, {"steps"}, {"history"}}}}};
}

InputKey scft_root() {
  constexpr std::string_view no_time = "SCFT has no time. Remove the key, or else [scft].";
  return {
      "",
      {{"mesh",
        {{"shape"},
         {"check"},
         foreign_key("length", "in SCFT the mesh spans the unit cell. Set scft.cell instead."),
         foreign_key("origin", "in SCFT the mesh starts at the cell's corner. Remove the key."),
         foreign_key("boundary",
                     "in SCFT every axis is periodic. For walls, use [scft.film] or scft.mask.")}},
       scft_section(),
       {"parameters", {{"*"}}},
       {"define", {{"*"}}},
       {"numerics",
        {{"precision"},
         {"seed"},
         foreign_key("dealias", "SCFT is not dealiased. Remove the key.")}},
       {"execution", {{"device"}, {"threads"}, {"block"}}},
       {"output",
        {{"directory"},
         {"block_densities"},
         foreign_key("every", no_time),
         foreign_key("diagnostics_every", no_time),
         foreign_key("fields", "an SCFT result holds every density and field. Remove the key."),
         {"images"},
         foreign_key("spectra", "an SCFT run writes no spectra. Remove the key.")}},
       foreign_key("time", no_time),
       foreign_key("fields",
                   "a file has either [scft] or equations of its own. For starting fields, use "
                   "[scft.start]."),
       foreign_key(
           "diagnostics",
           "SCFT reports its free energy, pressure and cell by itself. Remove the section."),
       foreign_key("operators", "SCFT has no equations to use them in. Remove the section."),
       {"checkpoint", {{"every"}, {"wall_limit"}}}}};
}

}  // namespace

const InputFormat& scft_format() {
  static const InputFormat format{scft_root(),
                                  {{"epsilon", "scft.tolerance"},
                                   {"maxitr", "scft.max_iterations"},
                                   {"iterations", "scft.max_iterations"},
                                   {"maxhist", "scft.history"},
                                   {"errortype", "scft.norm"},
                                   {"isflexible", "scft.flexible"},
                                   {"groupname", "scft.group"},
                                   {"space_group", "scft.group"},
                                   {"unitcell", "scft.cell"},
                                   {"unit_cell", "scft.cell"},
                                   {"kuhn", "scft.monomers"},
                                   {"chin", "scft.chi"},
                                   {"initial", "scft.start"},
                                   {"ns", "scft.sweep.steps"},
                                   {"points", "mesh.shape"},
                                   {"grid", "mesh"},
                                   {"params", "parameters"}}};
  return format;
}

}  // namespace meshwave::detail
