// The processes that a launcher has started to work together, or else this one alone.

#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <thread>
#include <tuple>

#include <fmt/format.h>
#include <unistd.h>

#include <meshwave/cli/job.hpp>
#include <meshwave/mesh/error.hpp>

#if MESHWAVE_HAS_MPI
#include <meshwave/mesh/mpi.hpp>
#endif

namespace meshwave::cli {
namespace {

Communicator world;

std::string_view environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::optional<int> first_number_among(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const std::string_view text = environment(name);
    int number = 0;
    if (std::from_chars(text.begin(), text.end(), number).ec == std::errc()) return number;
  }
  return std::nullopt;
}

/// What mpirun, srun or the like has told this process through its environment.
struct JobLaunch {
  int rank = 0;
  /// Some launchers do not say.
  std::optional<int> size{};
};

/// Nothing if the process is to work alone: no launcher has started it as one of several, or
/// MESHWAVE_USE_MPI is 0. With MESHWAVE_USE_MPI=1 there always is a launch.
/// @throws InputError if that variable is anything else.
std::optional<JobLaunch> find_launch() {
  // Slurm's come last, since mpirun starts its daemons with srun. A batch script has SLURM_NTASKS
  // and SLURM_PROCID too, but only srun sets the size of a step.
  const std::optional<int> size =
      first_number_among({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
  const std::optional<int> rank =
      first_number_among({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"});
  const bool is_one_of_several =
      size ? *size > 1 : first_number_among({"PMIX_RANK", "PMI_RANK"}).has_value();

  const std::string_view wish = environment("MESHWAVE_USE_MPI");
  if (!wish.empty() && wish != "0" && wish != "1")
    throw InputError(fmt::format("MESHWAVE_USE_MPI is \"{}\". Set it to 0 or 1.", wish));
  if (wish.empty() ? !is_one_of_several : wish == "0") return std::nullopt;
  return JobLaunch{rank.value_or(0), size};
}

}  // namespace

const Communicator& job_ranks() { return world; }

#if MESHWAVE_HAS_MPI

namespace {

using detail::check_mpi;
using namespace std::chrono_literals;

/// For ranks that have failed, whatever messages the others have under way.
MPI_Comm spare = MPI_COMM_NULL;

/// Ranks that throw together still need a moment to give their memory back.
constexpr auto wait_for_all = 3s;
constexpr auto wait_for_claims = 1s;
constexpr auto wait_for_report = 30s;

/// The standard output of a rank that has been silenced, in case it has to report a failure.
int kept_output = -1;

void silence_output() {
  kept_output = dup(STDOUT_FILENO);
  if (std::freopen("/dev/null", "w", stdout) == nullptr)
    throw IoError("/dev/null cannot be opened.");
}

void restore_output() {
  if (kept_output >= 0 && std::fflush(stdout) == 0) dup2(kept_output, fileno(stdout));
}

bool completes_within(MPI_Request& request, std::chrono::seconds time) {
  const auto end = std::chrono::steady_clock::now() + time;
  for (int is_done = 0; std::chrono::steady_clock::now() < end;) {
    if (MPI_Test(&request, &is_done, MPI_STATUS_IGNORE) != MPI_SUCCESS) return false;
    if (is_done != 0) return true;
    std::this_thread::sleep_for(1ms);
  }
  return false;
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Request_free
/// Tells the ranks above this one that they need not report. At worst, they do so too.
void claim_report() {
  for (int peer = world.rank() + 1; peer < world.size(); ++peer) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (MPI_Isend(nullptr, 0, MPI_BYTE, peer, 0, spare, &request) != MPI_SUCCESS) return;
    if (MPI_Request_free(&request) != MPI_SUCCESS) return;
  }
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

bool is_report_claimed() {
  int has_come = 0;
  return MPI_Iprobe(MPI_ANY_SOURCE, 0, spare, &has_come, MPI_STATUS_IGNORE) == MPI_SUCCESS &&
         has_come != 0;
}

bool have_all_failed() {
  MPI_Request all = MPI_REQUEST_NULL;
  if (MPI_Ibarrier(spare, &all) != MPI_SUCCESS) return false;
  if (completes_within(all, wait_for_all)) return true;
  claim_report();
  return completes_within(all, wait_for_claims) ||
         (is_report_claimed() && completes_within(all, wait_for_report));
}

}  // namespace

bool join_job() {
  const std::optional<JobLaunch> launch = find_launch();
  if (!launch) return true;
  int level = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level), "MPI_Init_thread");
  check_mpi(MPI_Comm_dup(MPI_COMM_WORLD, &spare), "MPI_Comm_dup");
  check_mpi(MPI_Comm_set_errhandler(spare, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
  world = make_communicator(MPI_COMM_WORLD);
  if (world.size() == 1 && launch->size > 1) {
    if (launch->rank > 0) return false;
    throw InputError(fmt::format(
        "{} ranks were started, but MPI finds each alone. Use the launcher of the MPI that "
        "meshwave was built with, or srun --mpi=pmix. For separate runs, set MESHWAVE_USE_MPI=0.",
        *launch->size));
  }
  if (!is_first_rank()) silence_output();
  return true;
}

void fail_job(ExitStatus status, const std::function<void()>& report) {
  if (world.size() == 1 || have_all_failed()) {
    if (is_first_rank()) report();
    return;
  }
  restore_output();
  report();
  std::ignore = std::fflush(nullptr);
  MPI_Abort(MPI_COMM_WORLD, static_cast<int>(status));
  std::_Exit(static_cast<int>(status));
}

bool leave_job() {
  if (spare == MPI_COMM_NULL) return true;
  // A launcher may kill all ranks once one has ended, so none ends before the first has printed.
  return MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS && MPI_Comm_free(&spare) == MPI_SUCCESS &&
         MPI_Finalize() == MPI_SUCCESS;
}

#else

bool join_job() {
  const std::optional<JobLaunch> launch = find_launch();
  if (!launch) return true;
  if (launch->rank > 0) return false;
  throw InputError(
      "this meshwave was built without MPI, so it cannot run on several ranks. Build it with MPI "
      "and parallel HDF5, or start it without a launcher. For separate runs, set "
      "MESHWAVE_USE_MPI=0.");
}

void fail_job(ExitStatus /*status*/, const std::function<void()>& report) { report(); }

bool leave_job() { return true; }

#endif

}  // namespace meshwave::cli
