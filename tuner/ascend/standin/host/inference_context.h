// What an operator's shape and data type inference read and write.
#pragma once

#include <map>

#include "node.h"

namespace gert {

class InferShapeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    const Shape* GetInputShape(size_t i) const { return shape_of(inputs().at(i)); }
    const Shape* GetRequiredInputShape(size_t i) const { return shape_of(inputs().of(i)); }
    const Shape* GetOptionalInputShape(size_t i) const { return shape_of(inputs().of(i)); }
    const Shape* GetDynamicInputShape(size_t i, size_t instance) const {
        return shape_of(inputs().of(i, instance));
    }
    Shape* GetOutputShape(size_t i);

    // By index, the outputs that the inference asked for.
    const std::map<size_t, Shape>& inferred() const { return inferred_; }

private:
    static const Shape* shape_of(const Tensor* tensor) {
        return tensor ? &tensor->GetOriginShape() : nullptr;
    }

    std::map<size_t, Shape> inferred_;
};

class InferDataTypeContext : public ExtendedKernelContext {
public:
    explicit InferDataTypeContext(ComputeNodeInfo& node)
        : ExtendedKernelContext(node), outputs_(&node.outputs.tensors) {}

    ge::DataType GetInputDataType(size_t i) const { return type_of(inputs().at(i)); }
    ge::DataType GetRequiredInputDataType(size_t i) const { return type_of(inputs().of(i)); }
    ge::DataType GetOptionalInputDataType(size_t i) const { return type_of(inputs().of(i)); }
    ge::DataType GetDynamicInputDataType(size_t i, size_t instance) const {
        return type_of(inputs().of(i, instance));
    }
    ge::DataType GetOutputDataType(size_t i) const { return type_of(outputs().at(i)); }
    ge::graphStatus SetOutputDataType(size_t i, ge::DataType type);

private:
    static ge::DataType type_of(const Tensor* tensor) {
        return tensor ? tensor->GetDataType() : ge::DT_UNDEFINED;
    }

    std::vector<Tensor>* outputs_;
};

using TensorRange = Range<Tensor>;

// A workload's shapes are all known, so ranges are never inferred.
class InferShapeRangeContext : public ExtendedKernelContext {
public:
    const Range<Shape>* GetInputShapeRange(size_t i) const;
    const Range<Shape>* GetRequiredInputShapeRange(size_t i) const;
    const Range<Shape>* GetOptionalInputShapeRange(size_t i) const;
    const Range<Shape>* GetDynamicInputShapeRange(size_t i, size_t instance) const;
    const TensorRange* GetInputTensorRange(size_t i) const;
    const TensorRange* GetRequiredInputTensorRange(size_t i) const;
    const TensorRange* GetOptionalInputTensorRange(size_t i) const;
    const TensorRange* GetDynamicInputTensorRange(size_t i, size_t instance) const;
    Range<Shape>* GetOutputShapeRange(size_t i);
};

}  // namespace gert
