#include "sidecar/server/disk_pool.h"

#include <system_error>
#include <utility>

#include "common/log.h"

namespace giveway::shuffle {

DiskPool::DiskPool(std::size_t max_threads, std::size_t max_threads_per_application)
    : max_threads_(max_threads), max_threads_per_application_(max_threads_per_application) {
  // One thread from the start, so that jobs run even if no other can be had later.
  const std::lock_guard lock(mutex_);
  threads_.emplace_back([this] { Work(); });
  ++free_threads_;
}

void DiskPool::Submit(const std::string& application, std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  const auto lane = lanes_.try_emplace(application).first;
  lane->second.jobs.push_back(std::move(job));
  LineUp(lane);
  CallThread();
}

void DiskPool::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

void DiskPool::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return stopped_ || !line_.empty(); });
    if (stopped_) return;
    const auto place = line_.front();
    line_.pop_front();
    Lane& lane = place->second;
    const auto job = std::move(lane.jobs.front());
    lane.jobs.pop_front();
    lane.in_line = false;
    ++lane.running;
    --free_threads_;
    LineUp(place);
    CallThread();

    lock.unlock();
    job();
    lock.lock();

    ++free_threads_;
    --lane.running;
    LineUp(place);
    if (lane.running == 0 && lane.jobs.empty()) lanes_.erase(place);
  }
}

void DiskPool::LineUp(Lanes::iterator lane) {
  auto& [jobs, running, in_line] = lane->second;
  if (in_line || jobs.empty() || running >= max_threads_per_application_) return;
  in_line = true;
  line_.push_back(lane);
}

// One is enough: a thread that takes a job calls the next.
void DiskPool::CallThread() {
  if (line_.empty() || stopped_) return;
  if (free_threads_ > 0) return wake_.notify_one();
  if (threads_.size() >= max_threads_) return;
  try {
    threads_.emplace_back([this] { Work(); });
    ++free_threads_;
  } catch (const std::system_error& error) {
    log::Debug("cannot start another disk thread: {}", error.what());
  }
}

}  // namespace giveway::shuffle
