// The names that tests take from their libraries' helpers for shapes.
#pragma once

#include "fakers.h"

namespace ut_util {
using standin::tests::ToVector;
}

using namespace ge;
using namespace std;
