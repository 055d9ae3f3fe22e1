// The graph engine's classes. Only its shapes work: the rest serves code that no plan runs.
#pragma once

#include <memory>
#include <vector>

#include "types.h"

namespace ge {

using std::shared_ptr;

class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }
    std::vector<int64_t> GetDims() const { return dims_; }

    graphStatus SetDim(size_t index, int64_t dim) {
        if (index >= dims_.size()) return GRAPH_FAILED;
        dims_[index] = dim;
        return GRAPH_SUCCESS;
    }

    // Unlike the runtime's shapes, a scalar has no elements.
    int64_t GetShapeSize() const {
        int64_t size = dims_.empty() ? 0 : 1;
        for (int64_t dim : dims_) {
            if (dim == UNKNOWN_DIM || dim == UNKNOWN_DIM_NUM) return UNKNOWN_DIM;
            size *= dim;
        }
        return size;
    }

private:
    std::vector<int64_t> dims_;
};

class TensorDesc {
public:
    TensorDesc();
    explicit TensorDesc(Shape shape, Format format = FORMAT_ND, DataType type = DT_FLOAT);

    Shape GetShape() const;
    Shape GetOriginShape() const;
    Format GetFormat() const;
    Format GetOriginFormat() const;
    DataType GetDataType() const;
    void SetShape(const Shape& shape);
    void SetOriginShape(const Shape& shape);
    void SetFormat(Format format);
    void SetOriginFormat(Format format);
    void SetDataType(DataType type);
};

class Operator {
public:
    std::string GetName() const;
    graphStatus GetName(AscendString& name) const;
    graphStatus GetOpType(AscendString& type) const;
    size_t GetInputsSize() const;
    size_t GetOutputsSize() const;
    TensorDesc GetInputDesc(uint32_t index) const;
    TensorDesc GetInputDesc(const std::string& name) const;
    TensorDesc GetInputDescByName(const char* name) const;
    TensorDesc GetDynamicInputDesc(const char* name, uint32_t index) const;
    TensorDesc GetOutputDesc(uint32_t index) const;
    TensorDesc GetOutputDesc(const std::string& name) const;
    TensorDesc GetOutputDescByName(const char* name) const;
    graphStatus TryGetInputDesc(const char* name, TensorDesc& description) const;
    graphStatus UpdateOutputDesc(const char* name, const TensorDesc& description);

    template <class T>
    graphStatus GetAttr(const char* name, T& value) const;
};

}  // namespace ge

namespace standin {

// A prototype repeats the definition, so its chain of clauses is only parsed.
struct Prototype {
    constexpr Prototype clause() const { return {}; }
    constexpr bool end() const { return true; }
};

}  // namespace standin

#define REG_OP(type) static_assert(::standin::Prototype()
#define INPUT(...) clause()
#define OPTIONAL_INPUT(...) clause()
#define DYNAMIC_INPUT(...) clause()
#define OUTPUT(...) clause()
#define DYNAMIC_OUTPUT(...) clause()
#define ATTR(...) clause()
#define REQUIRED_ATTR(...) clause()
#define DATATYPE(...) clause()
#define OP_END_FACTORY_REG(type) end());
