#pragma once

#include <csignal>
#include <thread>

namespace rvx::umd {

/// The application's signals are for its own threads.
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
