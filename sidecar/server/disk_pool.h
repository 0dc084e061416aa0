// Threads for work that may wait on a disk. Applications take turns, and each may occupy only so
// many threads, so one that is greedy or whose disk hangs leaves threads for the rest.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace giveway::shuffle {

class DiskPool {
 public:
  // Threads start when they are first needed.
  DiskPool(std::size_t max_threads, std::size_t max_threads_per_application);
  ~DiskPool() { Stop(); }

  void Submit(const std::string& application, std::function<void()> job);
  // Waits for the running jobs. No other will run.
  void Stop();

 private:
  struct Lane {
    std::deque<std::function<void()>> jobs;
    std::size_t running = 0;
    bool in_line = false;
  };
  using Lanes = std::map<std::string, Lane>;

  void Work();
  // These need mutex_.
  void LineUp(Lanes::iterator lane);
  void CallThread();

  const std::size_t max_threads_;
  const std::size_t max_threads_per_application_;

  std::mutex mutex_;
  std::condition_variable wake_;
  Lanes lanes_;
  std::deque<Lanes::iterator> line_;  // the lanes that have a job and may start it
  std::vector<std::thread> threads_;
  std::size_t free_threads_ = 0;
  bool stopped_ = false;
};

}  // namespace giveway::shuffle
