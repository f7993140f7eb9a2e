#pragma once

#include <meshwave/io/output_folder.hpp>

namespace meshwave::detail {

struct Input;
struct ScftInput;

/// The picture of all monomers on a line. No density has this name.
inline constexpr const char* all_densities = "densities";

FolderPlan folder_plan_of(const Input& input);
/// A sweep whose steps are halved writes more snapshots than this foresees.
FolderPlan folder_plan_of(const ScftInput& input);

}  // namespace meshwave::detail
