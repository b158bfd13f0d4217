// The C++ thread library's operations count once, at the user's line.
// REPEAT: clang=14,22 opt
// RUN: %clangxx -std=c++17 %opt -gline-tables-only %plugin %s -o app
// RUN: ./app
// RUN: %expect . 'all(each.file.endswith("standard-threads.cpp") for each in sites)' \
// RUN:   'site("std::lock_guard::lock_guard", line=23, function="worker").calls == 200' \
// RUN:   'site("std::mutex::lock", line=36, kind="lock").calls == 1' \
// RUN:   'site("std::unique_lock::lock", line=39).calls == 1' \
// RUN:   'sites(kind="lock").sum("calls") == 202' \
// RUN:   'sites("std::thread::thread", line=29, kind="spawn").sum("calls") == 2' \
// RUN:   'site("std::thread::join", line=41).calls == 2' \
// RUN:   'sites("std::async", line=42).sum("calls") == 1' 'site("std::future::get").calls == 1'
#include <future>
#include <mutex>
#include <thread>
#include <vector>

static std::mutex shared, other;
static int total;

static void worker() {
  for (int i = 0; i < 100; i++) {
    std::lock_guard<std::mutex> guard(shared);
    total++;
  }
}

static void start(std::vector<std::thread> &threads) {
  threads.emplace_back(worker);
}

int main() {
  std::vector<std::thread> threads;
  start(threads);
  start(threads);
  other.lock();
  other.unlock();
  std::unique_lock<std::mutex> deferred(other, std::defer_lock); // takes no lock
  deferred.lock();
  for (std::thread &thread : threads)
    thread.join();
  return std::async(std::launch::async, [] { return total; }).get() - 200;
}
