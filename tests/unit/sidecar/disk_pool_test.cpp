#include "sidecar/server/disk_pool.h"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>

namespace giveway::shuffle {
namespace {

TEST(DiskPool, ApplicationsTakeTurns) {
  std::latch queued(1);
  std::latch done(6);
  std::string order;
  DiskPool pool(1, 1);
  pool.Submit("gate", [&] { queued.wait(); });
  for (const char application : std::string("aaaabc")) {
    pool.Submit({application}, [&, application] {
      order += application;
      done.count_down();
    });
  }
  queued.count_down();
  done.wait();
  EXPECT_EQ(order, "abcaaa");
}

TEST(DiskPool, AStuckApplicationKeepsToItsThreads) {
  std::latch both_stuck(2);
  std::latch unstuck(1);
  std::latch other_ran(1);
  std::atomic<int> started = 0;
  DiskPool pool(3, 2);
  for (int i = 0; i < 10; ++i) {
    pool.Submit("stuck", [&] {
      if (++started <= 2) both_stuck.count_down();
      unstuck.wait();
    });
  }
  both_stuck.wait();
  pool.Submit("other", [&] { other_ran.count_down(); });
  other_ran.wait();
  EXPECT_EQ(started, 2);
  unstuck.count_down();
}

}  // namespace
}  // namespace giveway::shuffle
