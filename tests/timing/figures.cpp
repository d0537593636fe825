// Prints the timing of one launch on each device, for repeat_test.py to compare between processes.
#include "session.h"

#include <iostream>

int main() {
  using namespace harness;
  for (const TimedDevice ordinal : {SixteenHarts, SpacemitX60, OutOfOrder, Unpaged}) {
    for (const uint64_t word : TimedSession(ordinal).time_mixture())
      std::cout << word << ' ';
    std::cout << '\n';
  }
}
