#pragma once

#include <csignal>
#include <thread>

namespace rvx::umd {

/// Starts a thread that blocks the application's signals, which are meant for the application's own threads.
template <typename Body>
void start_detached(const char *name, Body body) {
  struct BlockSignals {
    sigset_t previous;
    BlockSignals() {
      sigset_t all;
      sigfillset(&all);
      for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL})
        sigdelset(&all, fault);
      pthread_sigmask(SIG_SETMASK, &all, &previous);
    }
    ~BlockSignals() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }
  } blocked;
  std::thread([name, body] {
    pthread_setname_np(pthread_self(), name);
    body();
  }).detach();
}

} // namespace rvx::umd
