// The standard library's guards are sites at the user's line, for the waiter and for the holder.
// REPEAT: opt
// RUN: %clangxx -std=c++17 %opt -gline-tables-only %plugin -pthread %s -o app
// RUN: ./app > out
// RUN: %expect . 'site("std::lock_guard::lock_guard", line=printed("out").waiting).contended == 1' \
// RUN:   'site(line=printed("out").waiting).holder.line == printed("out").holding' \
// RUN:   'locks("cache::guard")[0].acquisitions == 4' \
// RUN:   'locks("cache::table")[0].acquisitions == 3000 + 1' \
// RUN:   'locks("cache::table")[0].contended == 0' \
// RUN:   'site("std::condition_variable::wait").calls >= 1' \
// RUN:   'all(s.file.endswith("standard.cpp") for s in sites)' '"held_locks" not in report'

#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <shared_mutex>
#include <thread>

namespace cache {
std::mutex guard;
std::shared_mutex table;
} // namespace cache

#define HERE(name) std::printf(#name "=%d\n", __LINE__)

static std::condition_variable changed;
static bool done;

static void waiter() {
  std::lock_guard<std::mutex> lock((HERE(waiting), cache::guard));
  done = true;
  changed.notify_one();
}

int main() {
  std::unique_lock<std::mutex> lock((HERE(holding), cache::guard));
  std::thread thread(waiter);
  // glibc sets the word to 2 before a thread sleeps on the mutex.
  while (__atomic_load_n(&cache::guard.native_handle()->__data.__lock, __ATOMIC_RELAXED) != 2)
    std::this_thread::yield();
  changed.wait(lock, [] { return done; });
  lock.unlock();
  thread.join();

  for (int i = 0; i < 3000; i++)
    std::shared_lock<std::shared_mutex> reader(cache::table);
  try {
    std::lock_guard<std::mutex> thrown(cache::guard);
    throw 1;
  } catch (int) {
    std::scoped_lock both(cache::guard, cache::table);
  }
  return 0;
}
