// The names under which tests know the fakers.
#pragma once

namespace gert {

using KernelRunContextHolder = standin::tests::Holder;
using TilingContextFaker = standin::tests::FakerOf<standin::tests::Kind::tiling>;
using TilingParseContextFaker = standin::tests::FakerOf<standin::tests::Kind::parse>;
using KernelRunContextFaker = TilingParseContextFaker;
using InferShapeContextFaker = standin::tests::FakerOf<standin::tests::Kind::shapes>;
using InferDataTypeContextFaker = standin::tests::FakerOf<standin::tests::Kind::data_types>;
using TilingContextPara = standin::tests::TilingDescription;
using InfershapeContextPara = standin::tests::InferenceDescription;
using OpImplRegistry = standin::tests::Registry;

}  // namespace gert

// Each of CANN's libraries of operators has its own namespace for it.
namespace ge { using standin::tests::AnyValue; }
namespace Ops::Cv { using standin::tests::AnyValue; }
namespace Ops::Math { using standin::tests::AnyValue; }
namespace Ops::NN { using standin::tests::AnyValue; }
namespace Ops::Transformer { using standin::tests::AnyValue; }

using ge::AscendString;
using standin::tests::inference::ExecuteTestCase;
