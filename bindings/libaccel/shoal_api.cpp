#include "shoal_api.hpp"

#include <gnu/lib-names.h>

#include "common.hpp"

namespace shoal::detail::accel {
namespace {

/// A BLAS in the program would take the calls of Shoal, and those within Shoal's LAPACK, unless their own dependencies
/// come first. They cannot if the program has replaced malloc, which would be passed over too; Shoal then refuses a
/// BLAS with other integers.
bool needs_own_symbols_first() {
  void* const libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
  const bool has_blas = dlsym(RTLD_DEFAULT, "dgemm_") != nullptr || dlsym(RTLD_DEFAULT, "sgemm_") != nullptr;
  return has_blas && libc != nullptr && dlsym(libc, "malloc") == dlsym(RTLD_DEFAULT, "malloc");
}

void* open_shoal(bool computes_on_cpu) {
  constexpr const char* name = SHOAL_SONAME;
  const int mode = RTLD_NOW | (computes_on_cpu && needs_own_symbols_first() ? RTLD_DEEPBIND : 0);
  const std::filesystem::path neighbour = beside_this_library(name);
  // The search for the bare name includes this library's run path, which `cmake --install` sets to its folder.
  void* const library = dlopen(std::filesystem::exists(neighbour) ? neighbour.c_str() : name, mode);
  if (library == nullptr) {
    fail(ErrorCode::unavailable, dlerror(), "; put Shoal's lib folder on LD_LIBRARY_PATH");
  }
  return library;
}

}  // namespace

ShoalApi::ShoalApi(bool computes_on_cpu) : library_(open_shoal(computes_on_cpu)) {}

void* ShoalApi::address_of(const char* name) const {
  void* const address = dlsym(library_, name);
  if (address == nullptr) {
    fail(ErrorCode::unavailable, dlerror());
  }
  return address;
}

void ShoalApi::check(shoal_error outcome) const {
  if (outcome != SHOAL_SUCCESS) {
    fail(static_cast<ErrorCode>(outcome), last_error());
  }
}

}  // namespace shoal::detail::accel
