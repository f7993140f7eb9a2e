// Copies boxes of values, within a rank and between ranks.

#pragma once

#include <cstdint>
#include <vector>

#include <meshwave/fields/field.hpp>
#include <meshwave/mesh/device_exchange.hpp>
#include <meshwave/mesh/view.hpp>

namespace meshwave::detail {

template <class T>
struct CopyValues {
  static constexpr const char* name = "copy";
  static constexpr bool precompiled = true;
  View<const T> from;
  View<T> to;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const { to(p) = from(p); }
};

/// The values repeat after so many points along an axis. With none, they do not.
struct Period {
  int axis = 0;
  std::int64_t points = 0;
};

/// `box`, so many points further along an axis.
Box shifted(const Box& box, int axis, std::int64_t by);

/// The same memory under indices that are so much greater along an axis.
template <class T>
View<T> shifted(const View<T>& view, int axis, std::int64_t by) {
  return {view.data(), shifted(view.box(), axis, by), view.y_stride(), view.z_stride()};
}

/// Gives each rank the values on any box that it wants, from the ranks that hold them.
template <class T>
class BoxExchange {
 public:
  /// Collective. No two ranks hold the same point, and either box may be empty.
  BoxExchange(const MeshExecutor& executor, const Box& held, const Box& wanted, Period period = {});

  /// Collective, and in order with the executor's other work. The views cover the two boxes, and
  /// may be one view. Points that no rank holds are left alone.
  void run(const View<const T>& from, const View<T>& to);

 private:
  struct Piece {
    int peer;
    /// Where it is held, and how much further along the period's axis it is wanted.
    Box box;
    std::int64_t shift;
  };
  struct Plan {
    Plan(const Communicator& ranks, const Box& held, const Box& wanted, Period period);
    std::int64_t values_in_transit() const;

    int axis;
    std::vector<Piece> kept, sent, received;
  };

  MeshExecutor executor_;
  Plan plan_;
  DeviceArray<T> buffer_;
  DeviceExchange exchange_;
  std::vector<Message> sends_;
  std::vector<Message> receives_;
};

/// Sets all of `to`, which is in the memory of the field's device, from a field. Collective.
template <class T>
void fetch(const Field<T>& field, const View<T>& to);

/// A field's values on any box of its mesh, x fastest. Collective.
template <class T>
std::vector<T> fetch_to_host(const Field<T>& field, const Box& box);

}  // namespace meshwave::detail
