// Sdot on the host.
#include <cstdio>

#include "asdsip.h"
#include "stand_in.h"

using namespace stand_in;

namespace {

constexpr size_t WORKSPACE_BYTES = 1024;

struct Handle {
    bool planned;
    void *workspace, *stream;
};

Handle& of(void* handle) { return *static_cast<Handle*>(handle); }

void dot(const Launch& launch) {
    const aclTensor &x = launch.tensors[0], &y = launch.tensors[1];
    if (covered(x.count) == 0) return;
    float sum = 0;
    for (int64_t i = 0, end = covered(x.count); i < end; ++i) sum += x.get(i) * y.get(i);
    launch.tensors[2].set(0, sum);
}

}  // namespace

namespace AsdSip {

AspbStatus asdBlasCreate(asdBlasHandle& handle) {
    handle = new Handle{};
    return 0;
}

AspbStatus asdBlasMakeDotPlan(asdBlasHandle handle) {
    of(handle).planned = true;
    return broken(__func__) ? INVALID : 0;
}

AspbStatus asdBlasGetWorkspaceSize(asdBlasHandle handle, size_t& bytes) {
    bytes = WORKSPACE_BYTES;
    return of(handle).planned ? 0 : INVALID;
}

AspbStatus asdBlasSetWorkspace(asdBlasHandle handle, void* workspace) {
    of(handle).workspace = workspace;
    return of(handle).planned ? 0 : INVALID;
}

AspbStatus asdBlasSetStream(asdBlasHandle handle, void* stream) {
    of(handle).stream = stream;
    return of(handle).planned ? 0 : INVALID;
}

AspbStatus asdBlasSdot(asdBlasHandle handle, const int64_t n, aclTensor* x, const int64_t incx,
                       aclTensor* y, const int64_t incy, aclTensor* result) {
    if (broken(__func__) || !on_device(of(handle).workspace, WORKSPACE_BYTES)) return INVALID;
    if (x->count != n || y->count != n || incx != 1 || incy != 1) return INVALID;
    if (logs(0))
        std::puts("[debug] KernelInfo:\nhwsyncIdx: -1, tiling ext info: blockDim 20, tilingId 0, "
                  "constTensorOffset 332, usedSize 332, tilingSize 332");
    return enqueue({"sdot_mix_aic", 6 + n * 1e-5, 20, dot, {*x, *y, *result}, 0, {}, 0},
                   of(handle).stream);
}

AspbStatus asdBlasSynchronize(asdBlasHandle handle) {
    return aclrtSynchronizeStream(of(handle).stream);
}

AspbStatus asdBlasDestroy(asdBlasHandle handle) {
    delete &of(handle);
    return 0;
}

}  // namespace AsdSip
