// A test is a function that throws at its first failed check.
#pragma once

#include <functional>
#include <string>

namespace orbitmi::test {

bool add_test(const char* file, const char* name, void (*run)()) noexcept;

[[noreturn]] void fail(const char* file, int line, const char* expression);

// Names the case at hand in the message of any check that fails during its lifetime.
class Note {
 public:
  Note(const char* name, const std::string& value);
  Note(const char* name, long long value);
  Note(const Note&) = delete;
  Note& operator=(const Note&) = delete;
  ~Note();
};

void at_every_level(const std::function<void()>& body);

template <class Error, class Call>
bool throws(const Call& call) {
  try {
    call();
  } catch (const Error&) {
    return true;
  }
  return false;
}

}  // namespace orbitmi::test

#define TEST(name)                                                            \
  void name();                                                                \
  [[maybe_unused]] const bool name##_added = add_test(__FILE__, #name, name); \
  void name()

// Only for the test's own thread.
#define CHECK(...) ((__VA_ARGS__) ? void() : fail(__FILE__, __LINE__, #__VA_ARGS__))
#define CHECK_THROWS(Error, ...) CHECK(throws<Error>([&] { (void)(__VA_ARGS__); }))
