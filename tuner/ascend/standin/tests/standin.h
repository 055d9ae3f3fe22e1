// What GoogleTest, CANN and a library's helpers give to an operator's tiling tests.
#pragma once

// Tests rely on GoogleTest to bring these in.
#include <unistd.h>

#include <cfloat>
#include <fstream>
#include <iomanip>
#include <optional>

#include "../host/standin.h"
#include "builders.h"
#include "executors.h"
#include "fakers.h"
#include "gtest/assertions.h"
#include "gtest/cases.h"
#include "gtest/parameters.h"
#include "operators.h"

// Nothing is logged, at any level.
inline int32_t dlog_setlevel(int32_t module, int32_t level, int32_t events) { return 0; }

// Nearly every test uses these, and would spend much of its time on compiling them.
extern template class std::map<std::string, std::string>;
extern template class std::vector<int64_t>;
extern template class std::vector<uint32_t>;
extern template class std::vector<size_t>;
extern template class std::vector<void*>;
extern template class std::vector<gert::StorageShape>;
extern template class std::vector<std::pair<std::string, standin::tests::AnyValue>>;
extern template class std::unique_ptr<uint8_t[]>;
