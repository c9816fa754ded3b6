// cuBLAS's and cuSOLVER's routines for one cell: the batched one where there is one, and for a single matrix also the
// plain one. Handles, workspace and tables of pointers are made outside the timing.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "../gpu.hpp"
#include "sweep.hpp"

namespace shoal::sweep {

struct VendorHandles {
  std::shared_ptr<cublasContext> blas = bench::make_handle(cublasCreate, cublasDestroy);
  std::shared_ptr<cusolverDnContext> solver = bench::make_handle(cusolverDnCreate, cusolverDnDestroy);
  std::shared_ptr<cusolverDnParams> parameters = bench::make_handle(cusolverDnCreateParams, cusolverDnDestroyParams);
  std::shared_ptr<syevjInfo> jacobi = bench::make_handle(cusolverDnCreateSyevjInfo, cusolverDnDestroySyevjInfo);
};

std::vector<Entrant> vendor_peers(const VendorHandles& handles, const Problem& problem, const Arguments& arguments,
                                  Arena& arena);

}  // namespace shoal::sweep
