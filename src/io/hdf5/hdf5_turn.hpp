// Turns at HDF5, which is seldom built for use by several threads at once.
#pragma once

#include <mutex>

namespace meshwave::detail {

/// While one lives, no other thread that takes turns is in HDF5.
class Hdf5Turn {
 public:
  /// The threads of a scan set this.
  static inline thread_local bool are_taken = false;

  Hdf5Turn() {
    static std::recursive_mutex mutex;
    if (are_taken) lock_ = std::unique_lock(mutex);
  }

 private:
  std::unique_lock<std::recursive_mutex> lock_;
};

}  // namespace meshwave::detail
