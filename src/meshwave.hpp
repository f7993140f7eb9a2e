#pragma once

// The public headers. This is also the list by which they are installed and tested. Those that
// need another library are not here, but in cmake/public_headers.cmake.

#include <meshwave/fields/arithmetic.hpp>
#include <meshwave/fields/field.hpp>
#include <meshwave/fields/finite_difference.hpp>
#include <meshwave/fields/formula/formula.hpp>
#include <meshwave/fields/mode.hpp>
#include <meshwave/fields/reductions.hpp>
#include <meshwave/fields/slices.hpp>
#include <meshwave/fields/spectral_field.hpp>
#include <meshwave/fields/spectral_transform.hpp>
#include <meshwave/mesh/block.hpp>
#include <meshwave/mesh/box.hpp>
#include <meshwave/mesh/complex.hpp>
#include <meshwave/mesh/device_array.hpp>
#include <meshwave/mesh/devices.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/executor.hpp>
#include <meshwave/mesh/launch/device_description.hpp>
#include <meshwave/mesh/launch/kernel_config.hpp>
#include <meshwave/mesh/launch/kernel_resources.hpp>
#include <meshwave/mesh/launch/launch_options.hpp>
#include <meshwave/mesh/launch/launch_plan.hpp>
#include <meshwave/mesh/launch/occupancy.hpp>
#include <meshwave/mesh/launch/planner.hpp>
#include <meshwave/mesh/math.hpp>
#include <meshwave/mesh/mesh.hpp>
#include <meshwave/mesh/portability.hpp>
#include <meshwave/mesh/reduction.hpp>
#include <meshwave/mesh/view.hpp>
#include <meshwave/solvers/pde/integrate.hpp>
#include <meshwave/solvers/pde/pde_solver.hpp>
#include <meshwave/solvers/pde/problem.hpp>
#include <meshwave/solvers/pde/semilinear_solver.hpp>
#include <meshwave/solvers/scft/anderson_mixer.hpp>
#include <meshwave/solvers/scft/chain_propagator.hpp>
#include <meshwave/solvers/scft/ideal_chains.hpp>
#include <meshwave/solvers/scft/problem.hpp>
#include <meshwave/solvers/scft/scft_solver.hpp>
#include <meshwave/solvers/scft/space_group.hpp>
#include <meshwave/solvers/scft/sweep.hpp>
#include <meshwave/solvers/scft/symmetric_mesh.hpp>
#include <meshwave/solvers/scft/unit_cell.hpp>
