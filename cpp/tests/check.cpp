#include "check.hpp"

#include <cstdio>
#include <stdexcept>
#include <vector>

#include "orbitmi/simd.hpp"

namespace orbitmi::test {
namespace {

struct Test {
  std::string file;
  const char* name;
  void (*run)();
};

std::vector<Test>& tests() {
  static std::vector<Test> all;
  return all;
}

std::vector<std::string> notes;

// An empty name runs every suite.
bool run_suite(const std::string& suite) {
  bool found = false;
  bool passed = true;
  for (const Test& test : tests()) {
    if (test.file.find(suite + "_test.cpp") == std::string::npos) continue;
    found = true;
    try {
      set_simd_level(simd_levels().back());
      test.run();
      std::printf("ok      %s\n", test.name);
    } catch (const std::exception& error) {
      std::printf("FAILED  %s\n%s\n", test.name, error.what());
      passed = false;
    }
    std::fflush(stdout);
  }
  if (!found) std::printf("There is no suite '%s'.\n", suite.c_str());
  return found && passed;
}

}  // namespace

bool add_test(const char* file, const char* name, void (*run)()) noexcept {
  tests().push_back({file, name, run});
  return true;
}

void fail(const char* file, int line, const char* expression) {
  std::string message = std::string(file) + ":" + std::to_string(line) + ": " + expression;
  for (const std::string& note : notes) message += "\n  " + note;
  throw std::runtime_error(message);
}

Note::Note(const char* name, const std::string& value) { notes.push_back(name + (" = " + value)); }
Note::Note(const char* name, long long value) : Note(name, std::to_string(value)) {}
Note::~Note() { notes.pop_back(); }

void at_every_level(const std::function<void()>& body) {
  for (const std::string& level : simd_levels()) {
    const Note note("level", level);
    set_simd_level(level);
    body();
  }
}

}  // namespace orbitmi::test

int main(int argc, char** argv) {
  bool passed = argc > 1 || orbitmi::test::run_suite("");
  for (int i = 1; i < argc; ++i) passed &= orbitmi::test::run_suite(argv[i]);
  return passed ? 0 : 1;
}
