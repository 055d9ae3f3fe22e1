// The templates that standin.h spares each test.
#include "standin.h"

template class std::map<std::string, std::string>;
template class std::vector<int64_t>;
template class std::vector<uint32_t>;
template class std::vector<size_t>;
template class std::vector<void*>;
template class std::vector<gert::StorageShape>;
template class std::vector<std::pair<std::string, standin::tests::AnyValue>>;
template class std::unique_ptr<uint8_t[]>;
