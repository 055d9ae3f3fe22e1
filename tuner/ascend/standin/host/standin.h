// What CANN's headers give to an operator's host code.
#pragma once

// Operators rely on CANN's headers to bring these in.
#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

// CANN's headers declare these globally, and operators name them so.
using std::map;
using std::string;
using std::vector;

#include "acl.h"
#include "annotations.h"
#include "definition.h"
#include "graph.h"
#include "inference_context.h"
#include "logging.h"
#include "members.h"
#include "platform_ascendc.h"
#include "registry.h"
#include "secure_c.h"
#include "tiling_context.h"
#include "tiling_data.h"
#include "tiling_key.h"

// It builds on the above.
#include "library/library.h"
