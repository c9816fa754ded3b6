#include "cuda/tile_mover.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/fail.hpp"
#include "core/validate.hpp"
#include "cuda/staging.hpp"
#include "cuda/worker.hpp"

namespace shoal::detail::cuda {
namespace {

using SharedEvent = std::shared_ptr<CUevent_st>;

/// Adds up the time between pairs of events on one stream.
class Stopwatch {
 public:
  void add(SharedEvent start, SharedEvent end) {
    spans_.emplace_back(std::move(start), std::move(end));
    collect();
  }

  /// The stream is idle.
  double take_seconds() {
    collect();
    spans_.clear();
    return std::exchange(seconds_, 0);
  }

 private:
  void collect() {
    for (; !spans_.empty() && cudaEventQuery(spans_.front().second.get()) == cudaSuccess; spans_.pop_front()) {
      float milliseconds = 0;
      cudaEventElapsedTime(&milliseconds, spans_.front().first.get(), spans_.front().second.get());
      seconds_ += milliseconds / 1e3;
    }
    if (!spans_.empty()) {
      cudaGetLastError();  // "Not ready" must not pass for a failure of the next launch.
    }
  }

  std::deque<std::pair<SharedEvent, SharedEvent>> spans_;
  double seconds_ = 0;
};

/// Enqueues `work()` after the marks, and returns the event that follows it.
SharedEvent run_step(cudaStream_t stream, const Marks& after, Stopwatch* stopwatch, const std::function<void()>& work) {
  for (const Mark& mark : after) {
    if (mark.valid()) {
      check(cudaStreamWaitEvent(stream, mark.get().get()), "ordering copies and computations");
    }
  }
  const auto record = [&] {
    SharedEvent event = make_event(stopwatch != nullptr);
    check(cudaEventRecord(event.get(), stream), "recording an event");
    return event;
  };
  SharedEvent start = stopwatch != nullptr ? record() : nullptr;
  work();
  SharedEvent end = record();
  if (stopwatch != nullptr) {
    stopwatch->add(std::move(start), end);
  }
  return end;
}

}  // namespace

std::size_t available_bytes(const Context& context) {
  const DeviceScope scope(context.device());
  const std::size_t budget = context.offload().memory_budget;
  return budget > 0 ? std::min(budget, free_bytes()) : free_bytes();
}

void refuse_memory(const Context& context, std::size_t needed, std::string_view what) {
  const std::size_t available = available_bytes(context);
  fail(ErrorCode::out_of_memory, what, " needs ", needed, " bytes of GPU memory, but ", available, " are available",
       available > 0 && available == context.offload().memory_budget ? " within the memory budget" : "");
}

struct TileMover::Queue {
  StagingRing ring;
  Stopwatch stopwatch;
  Worker worker;
};

struct TileMover::Queues {
  /// Returns the first error.
  cudaError_t wait_until_idle() {
    uploads.worker.wait_until_idle();
    downloads.worker.wait_until_idle();
    cudaError_t first = cudaSuccess;
    for (cudaStream_t stream : {uploads.ring.stream(), computations.get(), downloads.ring.stream()}) {
      const cudaError_t result = cudaStreamSynchronize(stream);
      first = first == cudaSuccess ? result : first;
    }
    return first;
  }

  OffloadTimes take_times() {
    return {uploads.stopwatch.take_seconds(), computing.take_seconds(), downloads.stopwatch.take_seconds()};
  }

  Queue uploads;
  Queue downloads;
  Stream computations = make_stream();
  Stopwatch computing;
};

TileMover::TileMover(const Context& context, Mode mode)
    : context_(context),
      mode_(mode),
      threads_(mode == Mode::serial ? context.threads() : (context.threads() + 1) / 2),
      scope_(context.device()),
      queues_(context.device()) {}

TileMover::~TileMover() {
  abandoned_ = true;
  queues_->wait_until_idle();
  queues_->take_times();
  for (std::byte* memory : memory_) {
    cudaFreeAsync(memory, queues_->computations.get());
  }
  cudaStreamSynchronize(queues_->computations.get());  // Only now does the pool let go of what it does not keep.
}

std::byte* TileMover::allocate(std::size_t bytes, std::string_view what) {
  const std::size_t budget = context_.offload().memory_budget;
  const std::size_t needed = allocated_bytes_ + bytes;
  if (budget > 0 && needed > budget) {
    refuse_memory(context_, needed, what);
  }
  if (bytes == 0) {
    return nullptr;
  }
  memory_.reserve(memory_.size() + 1);
  try {
    memory_.push_back(allocate_async(bytes, queues_->computations.get()));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::out_of_memory) {
      refuse_memory(context_, needed, what);
    }
    throw;
  }
  allocated_bytes_ = needed;
  check(cudaStreamSynchronize(queues_->computations.get()), "allocating GPU memory");  // For the other streams' sake.
  return memory_.back();
}

Mark TileMover::upload(const Operand& block, const Operand& tile, const Marks& after) {
  StagingRing& ring = queues_->uploads.ring;
  if (lies_on_gpu(block)) {
    return submit(queues_->uploads, after, [=, &ring] {
      Operand target = as_output(tile);
      target.region = block.region;
      copy_on_device(block, target, ring.stream());
    });
  }
  return submit(queues_->uploads, after, [=, this, &ring] { ring.upload(block, tile, threads_); });
}

Mark TileMover::download(const Operand& tile, const Operand& block, const Marks& after) {
  StagingRing& ring = queues_->downloads.ring;
  if (lies_on_gpu(block)) {
    return submit(queues_->downloads, after, [=, &ring] {
      Operand source = tile;
      source.region = block.region;
      copy_on_device(source, as_output(block), ring.stream());
    });
  }
  return submit(queues_->downloads, after, [=, this, &ring] { ring.download(tile, block, threads_); });
}

Mark TileMover::submit(Queue& queue, const Marks& after, std::function<void()> copy) {
  const auto done = std::make_shared<std::promise<SharedEvent>>();
  const auto job = [=, this, &queue, copy = std::move(copy)] {
    try {
      throw_if_failed();
      require(!abandoned_, "the call has ended");
      const DeviceScope scope(context_.device());
      Stopwatch* const stopwatch = context_.offload().times != nullptr ? &queue.stopwatch : nullptr;
      done->set_value(run_step(queue.ring.stream(), after, stopwatch, copy));
    } catch (...) {
      record_failure(std::current_exception());
      done->set_exception(std::current_exception());
    }
  };
  Mark mark = done->get_future();
  if (mode_ == Mode::serial) {
    job();
  } else {
    queue.worker.submit(job);
  }
  return mark;
}

Mark TileMover::compute(const Marks& after, const std::function<void(cudaStream_t)>& enqueue) {
  throw_if_failed();
  cudaStream_t stream = queues_->computations.get();
  Stopwatch* const stopwatch = context_.offload().times != nullptr ? &queues_->computing : nullptr;
  std::promise<SharedEvent> done;
  done.set_value(run_step(stream, after, stopwatch, [&] { enqueue(stream); }));
  return done.get_future();
}

void TileMover::finish() {
  const cudaError_t result = queues_->wait_until_idle();
  throw_if_failed();
  check(result, "streaming data through the GPU");
  if (OffloadTimes* const times = context_.offload().times) {
    const OffloadTimes busy = queues_->take_times();
    static std::mutex adding;  // Python's threads can inherit the settings of a block.
    const std::scoped_lock lock(adding);
    const auto start = std::exchange(start_, std::chrono::steady_clock::now());
    times->upload += busy.upload;
    times->compute += busy.compute;
    times->download += busy.download;
    times->total += std::chrono::duration<double>(start_ - start).count();
  }
}

void TileMover::throw_if_failed() {
  const std::scoped_lock lock(mutex_);
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

void TileMover::record_failure(std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  if (!failure_) {
    failure_ = std::move(failure);
  }
}

}  // namespace shoal::detail::cuda
