// Operators register with CANN's knowledge bank of tuned tilings at start-up. The bank is not
// reproduced: registering does nothing, and a query fails by name.
#include "../standin.h"

namespace tuningtiling {

class TuningTilingDef;
using Make = std::shared_ptr<TuningTilingDef> (*)();

struct TuningTilingClassFactory {
    static void RegisterTilingData(const ge::AscendString&, Make);
};

void TuningTilingClassFactory::RegisterTilingData(const ge::AscendString&, Make) {}

using Convert = std::function<bool(const gert::TilingContext*, std::shared_ptr<void>&, size_t&)>;
using Parse = std::function<bool(const std::shared_ptr<void>&, size_t, ge::AscendString&)>;
using Load = std::function<bool(std::shared_ptr<void>&, size_t&, const ge::AscendString&)>;

#define STANDIN_KEY_REGISTRY(Name) \
    struct Name { \
        Name(const ge::AscendString&, const Convert&); \
        Name(const ge::AscendString&, const Parse&, const Load&); \
    }; \
    Name::Name(const ge::AscendString&, const Convert&) {} \
    Name::Name(const ge::AscendString&, const Parse&, const Load&) {}
STANDIN_KEY_REGISTRY(OpBankKeyFuncRegistry)
STANDIN_KEY_REGISTRY(OpBankKeyFuncRegistryV2)
#undef STANDIN_KEY_REGISTRY

}  // namespace tuningtiling
