// A host thread with a queue.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>

namespace shoal::detail::cuda {

/// Runs jobs in the order in which they come. Its thread starts with the first, and then stays, as do the OpenMP
/// threads that its jobs use.
class Worker {
 public:
  /// The job must not throw.
  void submit(std::function<void()> job) {
    if (!thread_.joinable()) {
      thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
    }
    {
      const std::scoped_lock lock(mutex_);
      jobs_.push_back(std::move(job));
    }
    changed_.notify_all();
  }

  void wait_until_idle() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return jobs_.empty(); });
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return !jobs_.empty(); })) {
      const std::function<void()>& job = jobs_.front();
      lock.unlock();
      job();
      lock.lock();
      jobs_.pop_front();
      if (jobs_.empty()) {
        changed_.notify_all();
      }
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::function<void()>> jobs_;  ///< The first is the one that runs.
  std::jthread thread_;
};

}  // namespace shoal::detail::cuda
