// The main thread holds a mutex of each kind, and one thread waits for each. It ends when its input does.
#include <mutex>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

struct Account { long cents; std::mutex lock; };
pthread_mutex_t inheriting, robust, timed = PTHREAD_MUTEX_INITIALIZER;

void *guard(void *argument) {
  static thread_local int visits = 5;
  visits += 2;
  Account *account = static_cast<Account *>(argument);
  std::lock_guard<std::mutex> held(account->lock);
  return nullptr;
}

void *wait_for(void *mutex) {
  timespec limit = {time(nullptr) + 3600, 0};
  if (mutex == &timed) pthread_mutex_timedlock(&timed, &limit);
  else pthread_mutex_lock(static_cast<pthread_mutex_t *>(mutex));
  return nullptr;
}

int main() {
  pthread_mutexattr_t first, second;
  pthread_mutexattr_init(&first), pthread_mutexattr_init(&second);
  pthread_mutexattr_setprotocol(&first, PTHREAD_PRIO_INHERIT);
  pthread_mutexattr_setrobust(&second, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&inheriting, &first), pthread_mutex_init(&robust, &second);
  Account *account = new Account;
  pthread_t thread;
  account->lock.lock();
  pthread_create(&thread, nullptr, guard, account);
  for (pthread_mutex_t *mutex : {&inheriting, &robust, &timed}) {
    pthread_mutex_lock(mutex);
    pthread_create(&thread, nullptr, wait_for, mutex);
  }
  puts("ready");
  fflush(stdout);
  _exit(getchar());
}
