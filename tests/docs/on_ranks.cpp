// The block of mpi.md, with no headers of meshwave but those that it names.

#include <cstdint>

#include "how-to/mpi/from-c.declarations"

using namespace meshwave;

namespace {

const char* device() { return "cpu"; }

bool has_half_of_the_points() {
#include "how-to/mpi/from-c.statements"
  return mesh.local_box().count() == std::int64_t{512} * 512 * 256;
}

}  // namespace

int main(int argc, char** argv) {
  int level = 0;
  if (MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level) != MPI_SUCCESS) return 1;
  const bool is_right = has_half_of_the_points();
  return MPI_Finalize() == MPI_SUCCESS && is_right ? 0 : 1;
}
