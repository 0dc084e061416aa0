// Asks many hosts at once.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <thread>
#include <vector>

namespace giveway {

// Calls `work` for each item, on up to `threads` threads, and returns when all have ended. A thread
// takes no further item once `work` has returned false.
void ForEachInParallel(const auto& items, std::size_t threads, const auto& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> workers(std::min(items.size(), threads));
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      std::size_t index = next++;
      while (index < items.size() && work(items[index])) index = next++;
    });
  }
}

}  // namespace giveway
