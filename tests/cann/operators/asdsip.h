// The part of AsdSip that Sdot needs, from its documented signatures.
#pragma once

#include <cstddef>
#include <cstdint>

typedef struct aclTensor aclTensor;

namespace AsdSip {

using AspbStatus = int32_t;
using asdBlasHandle = void*;

// It has the name of a constant in acl.h, as in the real header.
enum ErrorType : int { ACL_SUCCESS = 0 };

AspbStatus asdBlasCreate(asdBlasHandle& handle);
AspbStatus asdBlasMakeDotPlan(asdBlasHandle handle);
AspbStatus asdBlasGetWorkspaceSize(asdBlasHandle handle, size_t& bytes);
AspbStatus asdBlasSetWorkspace(asdBlasHandle handle, void* workspace);
AspbStatus asdBlasSetStream(asdBlasHandle handle, void* stream);
AspbStatus asdBlasSdot(asdBlasHandle handle, const int64_t n, aclTensor* x, const int64_t incx,
                       aclTensor* y, const int64_t incy, aclTensor* result);
AspbStatus asdBlasSynchronize(asdBlasHandle handle);
AspbStatus asdBlasDestroy(asdBlasHandle handle);

}  // namespace AsdSip
