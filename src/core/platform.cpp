#include "core/platform.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <filesystem>

namespace shoal::detail {
namespace {

int forks = 0;  // Written only in a new child, which has one thread.

[[gnu::constructor]] void count_forks() {
  pthread_atfork(nullptr, nullptr, [] { ++forks; });
}

const char* own_path() {
  Dl_info info{};
  dladdr(&forks, &info);
  return info.dli_fname;
}

}  // namespace

int fork_depth() { return forks; }

void* load_plugin_symbol(const std::string& stem, const char* symbol, std::string& reason) {
  const auto path = std::filesystem::path(own_path()).replace_filename("lib" + stem + ".so");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = library != nullptr ? dlsym(library, symbol) : nullptr;
  if (address == nullptr) {
    reason = dlerror();
  }
  return address;
}

void* find_dependency_symbol(const char* symbol) {
  // Not the global scope: the program may bring another BLAS with the same names.
  static void* const self = dlopen(own_path(), RTLD_LAZY | RTLD_NOLOAD);
  return dlsym(self, symbol);
}

}  // namespace shoal::detail
