// What reductions and scans share. Their task has:
//
//   using value_type = T;
//   static constexpr bool is_array;     whether a value is count() elements, and not one
//   size_t count() const;               also called on the host
//   void init(T *value) const;          writes the identity into raw memory
//   void join(T *into, const T *other) const;
//   void finish(T *value) const;        sees the final value once
#pragma once

#include "rvx/offload/kernel.h"

#include <type_traits>

namespace rvx::offload::detail {

/// Whether a value is better kept in registers, with one for each vector lane, than in memory.
template <typename Task>
inline constexpr bool is_small = !Task::is_array && sizeof(typename Task::value_type) <= 128;

/// One work-item's partial value. It starts as the identity, and store() leaves it at `home`.
template <typename Task>
class Accumulator {
  using Value = typename Task::value_type;

public:
  Accumulator(const Task &task, Value *home, bool starts_anew = true) : home_(home) {
    if (starts_anew)
      task.init(get());
  }

  Value *get() {
    if constexpr (is_small<Task>)
      return &own_.value;
    else
      return home_;
  }

  void store() {
    if constexpr (is_small<Task>)
      __builtin_memcpy(home_, get(), sizeof(Value));
  }

private:
  Value *home_;
  Bits<std::conditional_t<is_small<Task>, Value, char>> own_;
};

/// Room for partial values, and for the result if the caller wants it in host memory.
template <typename Task>
class Partials {
  using Value = typename Task::value_type;

public:
  Partials(const Task &task, size_t number, Value *result, size_t extra_bytes = 0)
      : count_(task.count()), value_bytes_(round_up((number + 1) * count_ * sizeof(Value), 128)),
        workspace_(value_bytes_ + extra_bytes), result_(result), is_direct_(offload::is_device_memory(result)) {}

  Value *data() const { return spare() + count_; }
  Value *device_result() const { return is_direct_ ? result_ : spare(); }
  char *extra() const { return workspace_.data() + value_bytes_; }

  /// Waits only if the result is in host memory.
  void deliver() const {
    if (!is_direct_ && result_)
      offload::copy(result_, spare(), count_ * sizeof(Value));
  }

private:
  Value *spare() const { return reinterpret_cast<Value *>(workspace_.data()); }

  size_t count_, value_bytes_;
  Workspace workspace_;
  Value *result_;
  bool is_direct_;
};

/// One work-item joins the partial values pairwise, as a tree. That keeps rounding errors small, and gives the same
/// bits in every run.
template <typename Task>
struct Join {
  typename Task::value_type *partials;
  size_t number;
  typename Task::value_type *result;
  Bits<Task> task;

  void operator()(char *) const {
    const size_t count = task.value.count();
    for (size_t left = number; left > 1; left -= left / 2)
      for (size_t i = 0; i < left / 2; ++i)
        task.value.join(partials + i * count, partials + (i + left - left / 2) * count);
    Accumulator<Task> total(task.value, result);
    if (number != 0)
      task.value.join(total.get(), partials);
    task.value.finish(total.get());
    total.store();
  }
};

template <typename Task>
void join_partials(const std::string &label, const Task &task, const Partials<Task> &partials, size_t number) {
  offload::launch(label + " (join)", Grid{}, Join<Task>{partials.data(), number, partials.device_result(), task});
  partials.deliver();
}

} // namespace rvx::offload::detail
