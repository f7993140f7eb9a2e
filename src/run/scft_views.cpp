#include <algorithm>
#include <system_error>
#include <utility>
#include <vector>

#include <meshwave/io/field_file.hpp>
#include <meshwave/io/hdf5/snapshot.hpp>
#include <meshwave/io/picture/pictures.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/folder_plan.hpp>
#include <meshwave/run/scft_views.hpp>

namespace meshwave::detail {
namespace {

/// The swept parameters and the free energy.
std::string describe_state(const Hdf5Reader& file, const ScftInput& input, double free_energy) {
  std::string text;
  if (input.sweep) {
    const double progress = file.numbers_attribute("time").value_or(std::vector{0.0}).at(0);
    for (const ScftSweep::Range& range : input.sweep->ranges) {
      text += range.name + " = " + number_text(range.at(progress), 5) + ",  ";
    }
  }
  if (file.text_attribute("status") == "unresolved") return text + "unresolved";
  if (file.text_attribute("status") != "done") return text + "not converged";
  return text + "F = " + number_text(free_energy);
}

}  // namespace

ScftViews::ScftViews(const OutputFolder& folder, const ScftInput& input, MeshExecutor executor)
    : folder_(folder),
      input_(input),
      executor_(std::move(executor)),
      series_(folder.series(), folder.ledger()) {
  if (input.draws_images)
    pictures_.emplace(folder.images(), folder.plan().pictured, folder.ledger());
}

void ScftViews::resume(std::int64_t states) {
  on_first_rank(folder_.ranks(), [&] {
    for (std::int64_t index = 0; index < states; ++index) list(folder_.snapshot(index));
    series_.write();
  });
}

void ScftViews::add_state(std::int64_t index) {
  draw_densities(folder_.snapshot(index));
  on_first_rank(folder_.ranks(), [&] {
    list(folder_.snapshot(index));
    pace_.do_if_due([&] {
      series_.write();
      plot_table();
    });
  });
}

void ScftViews::finish() {
  std::error_code unreachable;
  const bool has_result =
      on_any_rank(folder_.ranks(), std::filesystem::exists(folder_.final_state(), unreachable));
  if (has_result) draw_densities(folder_.final_state());
  on_first_rank(folder_.ranks(), [&] {
    if (has_result && !input_.sweep) list(folder_.final_state());
    series_.write();
    plot_table();
  });
}

void ScftViews::list(const std::filesystem::path& result) {
  try {
    series_.add(result, load_moment(result).value_or(Moment()).time);
  } catch (const InputError&) {
    // A state that the user has removed is no reason to stop a sweep.
    return;
  }
}

void ScftViews::draw_densities(const std::filesystem::path& result) {
  if (!pictures_) return;
  const Hdf5Reader file(result);
  // A result has this and its densities only if they are finite.
  const auto free_energy = file.numbers_attribute("free_energy");
  if (!free_energy) return;
  const Occasion occasion{result.stem().string(), describe_state(file, input_, free_energy->at(0))};

  Field<double> density(Mesh(executor_, stored_geometry(file, "c_" + input_.monomers.front())));
  std::vector<Curve> curves;
  SectionAxis line;
  for (const std::string& monomer : input_.monomers) {
    read_field(file, "c_" + monomer, density);
    std::vector<Section> sections = sections_of(density);
    if (sections.front().is_line()) {
      line = sections.front().across;
      curves.push_back({monomer, std::move(sections.front().values)});
    } else {
      on_first_rank(folder_.ranks(),
                    [&] { pictures_->draw("c_" + monomer, std::move(sections), occasion); });
    }
  }
  on_first_rank(folder_.ranks(), [&] {
    if (!curves.empty()) pictures_->draw_curves(all_densities, line, std::move(curves), occasion);
    pictures_->wait();
  });
}

void ScftViews::plot_table() {
  if (!pictures_) return;
  const std::filesystem::path table = input_.sweep ? folder_.states() : folder_.iterations();
  std::vector<Curve> columns = read_columns(table);
  // The iteration; or the state, and then the swept parameters, of which the first is the axis.
  const auto leading = 1 + (input_.sweep ? std::ssize(input_.sweep->ranges) : 0);
  if (std::ssize(columns) <= leading) return;
  const Curve across = columns[leading > 1 ? 1 : 0];
  columns.erase(columns.begin(), columns.begin() + leading);
  std::erase_if(columns, [](const Curve& column) {
    const std::string& name = column.name;
    return name != "error" && name != "free_energy" && name != "pressure" &&
           !name.starts_with("cell_");
  });
  pictures_->draw_table(table.stem().string(), across, std::move(columns));
  pictures_->wait();
}

}  // namespace meshwave::detail
