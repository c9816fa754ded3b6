// No known matrix stalls the eigensolvers, so here ones that say they stalled take their place behind libaccel_cuda.so.
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>

#include "libaccel/shoal_api.hpp"
#include "libaccel_cuda.h"

namespace {

shoal_error stall(const shoal_view* status) {
  *static_cast<shoal_status*>(const_cast<void*>(status->data)) = SHOAL_NO_CONVERGENCE;
  return SHOAL_SUCCESS;
}

TEST(Libaccel, NoConvergenceSetsErrAndChangesNothing) {
  setenv("SHOAL_DEVICE", "cpu", 1);
  int err = -1;
  cuda_context* const context = cuda_init(&err);
  ASSERT_EQ(err, 0);
  context->api.eigh = [](auto, auto, auto, auto, auto status, auto) { return stall(status); };
  context->api.generalized_eigh = [](auto, auto, auto, auto, auto, auto status, auto) { return stall(status); };

  const std::array<double, 4> given{4, 1, 1, 4};
  std::array a = given;
  std::array b = given;
  std::array w = given;
  testing::internal::CaptureStderr();
  cuda_dsyevd(context, 2, a.data(), 2, w.data(), &err);
  EXPECT_NE(std::exchange(err, 0), 0);
  cuda_dsygvd(context, 2, a.data(), 2, b.data(), 2, w.data(), &err);
  EXPECT_NE(err, 0);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "libaccel: cuda_dsyevd: the eigensolver did not converge\n"
            "libaccel: cuda_dsygvd: the eigensolver did not converge\n");
  EXPECT_TRUE(a == given && b == given && w == given);
  cuda_finalize(context, &err);
}

}  // namespace
