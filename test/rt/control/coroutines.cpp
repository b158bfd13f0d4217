// Two coroutines interleave, and one resumes on another thread. Neither is charged the other's
// time, nor its time suspended. A third is destroyed while suspended.
// REPEAT: clang opt
// RUN: %clangxx -std=c++20 %fake %s -o app
// RUN: ./app
// RUN: %expect . 'site("first").calls == site("second").calls == site("dropped").calls == 1' \
// RUN:   'site("first").total_ns == site("first").max_ns == 33' 'site("first").self_ns == 30' \
// RUN:   'site("second").total_ns == 300' 'site("dropped").total_ns == 7' 'site("leaf").calls == 3' \
// RUN:   'not open_calls' '"losses" not in report'
// LINT-FLAGS: -std=c++20
#include "../Inputs/support.h"
#include <coroutine>
#include <thread>

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> handle;
};

static PROFILED void leaf() {
  spend(1);
}

static PROFILED Task first() {
  for (int i = 0; i < 3; i++) {
    spend(10);
    leaf();
    co_await std::suspend_always{};
  }
}

static PROFILED Task second() {
  for (int i = 0; i < 3; i++) {
    spend(100);
    co_await std::suspend_always{};
  }
}

static PROFILED Task dropped() {
  spend(7);
  co_await std::suspend_always{};
  spend(5000);
}

int main() {
  Task tasks[] = {first(), second(), dropped()};
  tasks[2].handle.resume();
  for (int round = 0; round < 4; round++) {
    tasks[0].handle.resume();
    spend(10000);
    if (round % 2)
      std::thread([&] { tasks[1].handle.resume(); }).join();
    else
      tasks[1].handle.resume();
  }
  for (Task task : tasks)
    task.handle.destroy();
}
