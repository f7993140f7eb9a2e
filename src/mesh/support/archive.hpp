// How a class saves and loads its state.

#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include <meshwave/mesh/executor.hpp>
#include <meshwave/mesh/view.hpp>

namespace meshwave::detail {

/// Keeps, by name, what some work needs to go on to the bit after a break.
///
/// The same calls save and load, so each class lists its state once. Names are part of the format
/// of checkpoints.
class Archive {
 public:
  virtual bool is_loading() const = 0;
  /// Whether there is such an entry to load: an older checkpoint may lack it. True when saving.
  virtual bool has(const std::string& name) const = 0;

  /// Loading sets the size too.
  virtual void serialize(const std::string& name, std::vector<double>& values) = 0;
  /// A flag, a real number, or a whole one below 2^53.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  void serialize(const std::string& name, Number& number) {
    std::vector<double> one{static_cast<double>(number)};
    serialize(name, one);
    number = static_cast<Number>(one.at(0));
  }

  /// An array on a device, which must have the same size when it is loaded. Waits for the device.
  virtual void serialize(const std::string& name, const MeshExecutor& executor,
                         Span<float> array) = 0;
  virtual void serialize(const std::string& name, const MeshExecutor& executor,
                         Span<double> array) = 0;

 protected:
  ~Archive() = default;
};

}  // namespace meshwave::detail
