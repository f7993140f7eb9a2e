// A scheme as linear combinations of stored amplitudes, for SemilinearSolver.

#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <meshwave/mesh/device_array.hpp>
#include <meshwave/solvers/pde/schemes.hpp>
#include <meshwave/solvers/pde/semilinear_kernels.hpp>

namespace meshwave::detail {

/// A scheme, written out as operations on numbered *slots*, each of which holds the amplitudes of
/// all fields. Slot 0 has the fields themselves, and only the last operation writes it.
struct LinearStages {
  explicit LinearStages(const Scheme& scheme);

  /// For each mode, the sum, times the step if it is a weight.
  struct Table {
    PhiSum sum;
    bool is_weight;

    friend bool operator==(const Table&, const Table&) = default;
  };
  struct Term {
    int table;
    int slot;
  };
  /// Sets a slot to the sum of 2, 3 or 5 terms, or else to N of a slot at a fraction of the step.
  struct Operation {
    int target;
    std::vector<Term> terms{};
    int source = 0;
    double c = 0;
  };

  std::vector<Table> tables;
  std::vector<Operation> operations;
  int slots = 1;
  /// The one slot for all stages, if there are any.
  std::optional<int> stage_slot;
};

/// Takes such steps on a device, for fields that each have a diagonal L.
template <class Real>
class StageRunner {
 public:
  using Amplitudes = Span<Complex<Real>>;
  /// Writes N of one slot, at a time, to another.
  using Evaluate = std::function<void(int source, double time, int target)>;

  StageRunner(const Mesh& mesh, const Scheme& scheme, bool has_complex_fields);

  const LinearStages& stages() const { return stages_; }
  const SpectralLayout& layout() const { return layout_; }

  /// `symbol` is in the order of a SpectralField's amplitudes, of which it has one for each slot.
  void add_field(const std::vector<Complex<double>>& symbol, std::vector<Amplitudes> slots);
  /// Dealiases a field after it was replaced.
  void take_new_values(int field) const;
  void step(double time, double dt, const Evaluate& evaluate);
  /// Waits for the device.
  bool is_finite(int field) const;

 private:
  /// What the tables take from one launch of TabulateStep.
  struct PhiBatch {
    double c;
    int lowest;
    DeviceArray<double> inverse_factorials;
    DeviceArray<PhiRow> rows;
  };
  struct Unknown {
    DeviceArray<Complex<double>> symbol;
    bool has_complex_symbol;
    /// All real parts, and then any imaginary ones.
    DeviceArray<Real> tables;
    std::vector<Amplitudes> slots;
  };

  const MeshExecutor& executor() const { return layout_.mesh().executor(); }
  ModeFactors<Real> tables_of(const Unknown& unknown, int first, int count) const;
  template <int Terms>
  void combine(const Unknown& unknown, const LinearStages::Operation& operation) const;
  void reconcile(const Unknown& unknown) const;

  LinearStages stages_;
  SpectralLayout layout_;
  bool has_complex_fields_;
  DeviceArray<ConjugatePair> pairs_;
  std::vector<PhiBatch> batches_;
  std::vector<Unknown> unknowns_;
  double tabulated_for_ = 0;
};

}  // namespace meshwave::detail
