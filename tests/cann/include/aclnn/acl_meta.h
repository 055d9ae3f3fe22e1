// aclnn's tensors and executors, from their documented signatures.
#pragma once

#include "acl/acl.h"

extern "C" {

typedef int32_t aclnnStatus;
typedef struct aclTensor aclTensor;
typedef struct aclOpExecutor aclOpExecutor;

aclTensor* aclCreateTensor(const int64_t* view, uint64_t view_rank, aclDataType dtype,
                           const int64_t* strides, int64_t offset, aclFormat format,
                           const int64_t* storage, uint64_t storage_rank, void* data);
aclnnStatus aclDestroyTensor(const aclTensor* tensor);
}
