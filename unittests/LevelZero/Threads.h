// Runs a test's body on many threads at once.
#pragma once

#include <gtest/gtest.h>

#include <latch>
#include <thread>
#include <vector>

namespace gpuprim::test_driver {

template <typename Body>
void runOnEightThreads(const Body &body) {
  constexpr int count = 8;
  std::latch start(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int thread = 0; thread < count; ++thread)
    threads.emplace_back([&, thread] {
      start.arrive_and_wait();
      EXPECT_NO_THROW(body(thread));
    });
}

} // namespace gpuprim::test_driver
