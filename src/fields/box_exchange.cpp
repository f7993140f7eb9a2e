// Plans and runs the messages that move boxes of values.

#include <array>
#include <utility>

#include <meshwave/fields/box_exchange.hpp>
#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {
namespace {

/// Calls `visit(box, shift)` for each part of `held` that lies in `wanted` once it is shifted.
template <class Visit>
void for_each_overlap(const Box& held, const Box& wanted, Period period, const Visit& visit) {
  const auto visit_image = [&](std::int64_t shift) {
    const Box both = intersection(held, shifted(wanted, period.axis, -shift));
    if (!both.empty()) visit(both, shift);
  };
  if (period.points == 0) return visit_image(0);
  const std::int64_t first = wanted.first[period.axis];
  const std::int64_t end = first + wanted.extents[period.axis];
  for (std::int64_t shift = (first / period.points - 1) * period.points; shift < end;
       shift += period.points) {
    visit_image(shift);
  }
}

}  // namespace

Box shifted(const Box& box, int axis, std::int64_t by) {
  return with_stretch(box, axis, {box.first[axis] + by, box.extents[axis]});
}

template <class T>
BoxExchange<T>::Plan::Plan(const Communicator& ranks, const Box& held, const Box& wanted,
                           Period period)
    : axis(period.axis) {
  const auto all = all_gather(ranks, std::array{held, wanted});
  for (int peer = 0; peer < ranks.size(); ++peer) {
    const auto add_to = [peer](std::vector<Piece>& pieces) {
      return [&pieces, peer](const Box& box, std::int64_t shift) {
        pieces.push_back({peer, box, shift});
      };
    };
    const auto& [held_there, wanted_there] = all[peer];
    const bool is_self = peer == ranks.rank();
    for_each_overlap(held_there, wanted, period, add_to(is_self ? kept : received));
    if (!is_self) for_each_overlap(held, wanted_there, period, add_to(sent));
  }
}

template <class T>
std::int64_t BoxExchange<T>::Plan::values_in_transit() const {
  std::int64_t count = 0;
  for (const Piece& piece : sent) count += piece.box.count();
  for (const Piece& piece : received) count += piece.box.count();
  return count;
}

template <class T>
BoxExchange<T>::BoxExchange(const MeshExecutor& executor, const Box& held, const Box& wanted,
                            Period period)
    : executor_(executor),
      plan_(executor.communicator(), held, wanted, period),
      buffer_(executor, plan_.values_in_transit(), "values in transit"),
      exchange_(executor) {
  T* next = buffer_.data();
  const auto message_for = [&](const Piece& piece) {
    const std::int64_t count = piece.box.count();
    return Message{piece.peer, std::exchange(next, next + count), sizeof(T) * count};
  };
  for (const Piece& piece : plan_.sent) sends_.push_back(message_for(piece));
  for (const Piece& piece : plan_.received) receives_.push_back(message_for(piece));
}

template <class T>
void BoxExchange<T>::run(const View<const T>& from, const View<T>& to) {
  const auto packed = [](const Message& message, const Piece& piece) {
    return View<T>(static_cast<T*>(message.data), piece.box);
  };
  const auto deliver = [&](const View<const T>& values, const Piece& piece) {
    executor_.for_each(piece.box, CopyValues<T>{values, shifted(to, plan_.axis, -piece.shift)});
  };
  for (std::size_t i = 0; i < sends_.size(); ++i)
    executor_.for_each(plan_.sent[i].box, CopyValues<T>{from, packed(sends_[i], plan_.sent[i])});
  exchange_.run(sends_, receives_);
  for (std::size_t i = 0; i < receives_.size(); ++i)
    deliver(packed(receives_[i], plan_.received[i]), plan_.received[i]);
  for (const Piece& piece : plan_.kept) {
    if (piece.shift != 0 || from.data() != to.data()) deliver(from, piece);
  }
}

template <class T>
void fetch(const Field<T>& field, const View<T>& to) {
  const Mesh& mesh = field.mesh();
  BoxExchange<T>(mesh.executor(), mesh.local_box(), to.box()).run(field.view(), to);
}

template <class T>
std::vector<T> fetch_to_host(const Field<T>& field, const Box& box) {
  const MeshExecutor& executor = field.mesh().executor();
  if (executor.communicator().size() == 1 && box == field.mesh().local_box())
    return field.to_host();
  const DeviceArray<T> values(executor, box.count(), field.name());
  fetch(field, View<T>(values.data(), box));
  return values.to_host();
}

#define MESHWAVE_INSTANTIATE(T)                         \
  template class BoxExchange<T>;                        \
  template void fetch(const Field<T>&, const View<T>&); \
  template std::vector<T> fetch_to_host(const Field<T>&, const Box&)
MESHWAVE_FOR_EACH_SCALAR(MESHWAVE_INSTANTIATE);
#undef MESHWAVE_INSTANTIATE

}  // namespace meshwave::detail
