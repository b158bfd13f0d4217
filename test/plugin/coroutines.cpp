// A coroutine is charged only while it runs, however each of its awaits ends.
// REPEAT: clang opt
// RUN: %clangxx -std=c++20 %opt %plugin -I%include %s -o app
// RUN: ./app
// RUN: %expect . 'site("full").calls == 2' 'site("full").total_ns == 2222' \
// RUN:   'site("abandoned").calls == 1' 'site("abandoned").total_ns == 7' 'not open_calls'
#include "Inputs/ticks.h"

#include <coroutine>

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

struct Declines : std::suspend_always {
  bool await_suspend(std::coroutine_handle<>) { return false; }
};

struct Throws : std::suspend_always {
  void await_suspend(std::coroutine_handle<>) { throw 1; }
};

PROFILE static Task full() {
  work(1);
  co_await std::suspend_always{};
  work(10);
  co_await Declines{};
  work(100);
  try {
    co_await Throws{};
  } catch (int) {
    work(1000);
  }
}

PROFILE static Task abandoned() {
  work(7);
  co_await std::suspend_always{};
}

int main() {
  Task tasks[] = {full(), full(), abandoned()};
  for (Task &task : tasks) {
    task.handle.resume();
    work(100000);
  }
  tasks[0].handle.resume();
  tasks[1].handle.resume();
  work(100000);
  for (Task &task : tasks)
    task.handle.destroy();
}
