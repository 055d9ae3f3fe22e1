// Check and time ApplyFtrl.
#include "../harness/aclnn.h"

extern "C" {
aclnnStatus aclnnApplyFtrlGetWorkspaceSize(aclTensor* var, aclTensor* accum, aclTensor* linear,
                                           const aclTensor* grad, const aclTensor* lr,
                                           const aclTensor* l1, const aclTensor* l2,
                                           const aclTensor* lr_power, bool use_locking,
                                           uint64_t* workspace_bytes, aclOpExecutor** executor);
harness::AclnnLaunch aclnnApplyFtrl;
}

using namespace harness;

// Exact in every dtype. An L1 of 0 would take the kernel's short path.
constexpr float LR = 0.5f, L1 = 0.25f, L2 = 2, LR_POWER = -0.5f;

struct State {
    Values var, accum, linear;
};

static State step(const State& old, const Values& grad) {
    State next = old;
    for (size_t i = 0; i < grad.size(); ++i) {
        const double accum = old.accum[i] + double{grad[i]} * grad[i];
        const double rate = std::pow(accum, -LR_POWER) / LR;
        const double old_rate = std::pow(double{old.accum[i]}, -LR_POWER) / LR;
        const double linear = old.linear[i] + grad[i] - (rate - old_rate) * old.var[i];
        const double pull = std::fabs(linear) > L1 ? std::copysign(L1, linear) - linear : 0;
        next.var[i] = pull / (rate + 2 * L2);
        next.accum[i] = accum;
        next.linear[i] = linear;
    }
    return next;
}

int main(int argc, char** argv) {
    if (argc != 3) fail("usage: launch SHAPE DTYPE");
    const Shape lengths = shape(argv[1], "shape");
    const Dtype type = dtype(argv[2]);

    // The step works in place. In these ranges it moves all three values of every element by far
    // more than the tolerance, so one that the kernel skips shows.
    Random random;
    State state;
    Values grads;
    for (int64_t i = std::min(elements(lengths), PERIOD); i > 0; --i) {
        const float sign = random.sign();
        grads.push_back(type.round(sign * random.between(0.5f, 1)));
        state.var.push_back(type.round(-sign * random.between(1, 2)));
        state.accum.push_back(type.round(random.between(0.5f, 1.5f)));
        state.linear.push_back(type.round(random.between(-2, 2)));
    }

    Device device;
    Tensor var("var", lengths, type), accum("accum", lengths, type);
    Tensor linear("linear", lengths, type), grad("grad", lengths, type);
    Tensor lr("lr", {1}, type), l1("l1", {1}, type), l2("l2", {1}, type);
    Tensor lr_power("lr_power", {1}, type);
    var.fill(state.var);
    accum.fill(state.accum);
    linear.fill(state.linear);
    grad.fill(grads);
    lr.fill({LR});
    l1.fill({L1});
    l2.fill({L2});
    lr_power.fill({LR_POWER});

    Aclnn kernel("aclnnApplyFtrl", aclnnApplyFtrl, [&](uint64_t* bytes, aclOpExecutor** executor) {
        return aclnnApplyFtrlGetWorkspaceSize(var, accum, linear, grad, lr, l1, l2, lr_power,
                                              false, bytes, executor);
    });
    device.run(kernel);
    const State wanted = step(state, grads);
    var.expect(wanted.var, type.tolerance);
    accum.expect(wanted.accum, type.tolerance);
    linear.expect(wanted.linear, type.tolerance);
    device.time(kernel);
}
