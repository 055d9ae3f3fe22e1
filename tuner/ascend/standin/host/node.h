// One call of an operator, and what every context tells of it.
#pragma once

#include <string>
#include <vector>

#include "attributes.h"
#include "tensor.h"

namespace gert {

// Where the tensors of one of the definition's parameters are, among all the tensors.
class AnchorInstanceInfo {
public:
    AnchorInstanceInfo(size_t start, size_t count) : start_(start), count_(count) {}

    size_t GetInstanceStart() const { return start_; }
    size_t GetInstanceNum() const { return count_; }

private:
    size_t start_;
    size_t count_;
};

}  // namespace gert

namespace standin {

// The inputs or the outputs. As in CANN, an absent optional tensor takes no index, so the later
// ones move up. Every look-up gives null for what is not there.
struct Arguments {
    std::vector<gert::Tensor> tensors;
    std::vector<gert::AnchorInstanceInfo> parameters;

    // Makes the tensors that were added since the last parameter into the next one.
    void end_parameter();

    const gert::AnchorInstanceInfo* parameter(size_t index) const;
    const gert::Tensor* at(size_t index) const;
    const gert::Tensor* of(size_t parameter, size_t instance = 0) const;
};

}  // namespace standin

namespace gert {

class ComputeNodeInfo {
public:
    std::string type;
    standin::Arguments inputs;
    standin::Arguments outputs;
    RuntimeAttrs attributes;

    const char* GetNodeType() const { return type.c_str(); }
    const char* GetNodeName() const { return type.c_str(); }
    const RuntimeAttrs* GetAttrs() const { return &attributes; }
    size_t GetInputsNum() const { return inputs.tensors.size(); }
    size_t GetOutputsNum() const { return outputs.tensors.size(); }
    size_t GetIrInputsNum() const { return inputs.parameters.size(); }
    size_t GetIrOutputsNum() const { return outputs.parameters.size(); }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t i) const { return inputs.at(i); }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t i) const { return outputs.at(i); }
    CompileTimeTensorDesc* MutableOutputTdInfo(size_t i) const {
        return const_cast<Tensor*>(outputs.at(i));
    }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t i) const { return inputs.parameter(i); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t i) const {
        return outputs.parameter(i);
    }
};

class KernelContext {};

class ExtendedKernelContext : public KernelContext {
public:
    explicit ExtendedKernelContext(const ComputeNodeInfo& node) : node_(&node) {}

    const ComputeNodeInfo* GetComputeNodeInfo() const { return node_; }
    const char* GetNodeType() const { return node_->GetNodeType(); }
    const char* GetNodeName() const { return node_->GetNodeName(); }
    const RuntimeAttrs* GetAttrs() const { return node_->GetAttrs(); }
    size_t GetComputeNodeInputNum() const { return node_->GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return node_->GetOutputsNum(); }

    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t i) const {
        return inputs().parameter(i);
    }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t i) const {
        return outputs().parameter(i);
    }

    const CompileTimeTensorDesc* GetOutputDesc(size_t i) const { return outputs().at(i); }
    const CompileTimeTensorDesc* GetInputDesc(size_t i) const { return inputs().at(i); }
    const CompileTimeTensorDesc* GetRequiredInputDesc(size_t i) const { return inputs().of(i); }
    const CompileTimeTensorDesc* GetOptionalInputDesc(size_t i) const { return inputs().of(i); }
    const CompileTimeTensorDesc* GetDynamicInputDesc(size_t i, size_t instance) const {
        return inputs().of(i, instance);
    }

    const Tensor* GetInputTensor(size_t i) const { return inputs().at(i); }
    const Tensor* GetRequiredInputTensor(size_t i) const { return inputs().of(i); }
    const Tensor* GetOptionalInputTensor(size_t i) const { return inputs().of(i); }
    const Tensor* GetDynamicInputTensor(size_t i, size_t instance) const {
        return inputs().of(i, instance);
    }

protected:
    const standin::Arguments& inputs() const { return node_->inputs; }
    const standin::Arguments& outputs() const { return node_->outputs; }

private:
    const ComputeNodeInfo* node_;
};

}  // namespace gert
