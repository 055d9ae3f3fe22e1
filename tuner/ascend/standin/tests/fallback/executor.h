// The names under which tests know the helpers that run a tiling.
#pragma once

#include "fakers.h"

using namespace std;
using standin::tests::TilingInfo;
using standin::tests::tiling::ExecuteTestCase;
using standin::tests::tiling::ExecuteTestCaseForEle;
using standin::tests::tiling::ExecuteTiling;

const std::string EMPTY_EXPECT_TILING_DATA = standin::tests::kAnyTilingData;
