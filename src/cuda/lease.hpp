// Reuse of what is slow to create, such as vendor handles and pinned buffers.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace shoal::detail::cuda {

/// Sole use of a T on the current device, which must be `device`: an idle one, or else a new one.
template <class T>
class Lease {
 public:
  explicit Lease(int device) : device_(device) {
    {
      const std::scoped_lock lock(pool().mutex);
      if (auto& idle = pool().idle[device]; !idle.empty()) {
        item_ = std::move(idle.back());
        idle.pop_back();
        return;
      }
    }
    item_ = std::make_unique<T>();
  }

  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  ~Lease() {
    const std::scoped_lock lock(pool().mutex);
    pool().idle[device_].push_back(std::move(item_));
  }

  T* operator->() const { return item_.get(); }

 private:
  struct Pool {
    std::mutex mutex;
    std::map<int, std::vector<std::unique_ptr<T>>> idle;
  };

  static Pool& pool() {
    // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): only host code runs this, and there it is thread-safe.
    static Pool& kept = *new Pool;  // Never destroyed: at exit CUDA may be gone first, and in a forked child it is.
    return kept;
  }

  int device_;
  std::unique_ptr<T> item_;
};

}  // namespace shoal::detail::cuda
