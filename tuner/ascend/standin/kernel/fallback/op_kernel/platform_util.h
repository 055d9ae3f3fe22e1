// The base library's sizes of a block and of a vector register, in bytes.
#pragma once

namespace Ops::Base {

constexpr uint32_t GetUbBlockSize() { return standin::BLOCK_BYTES; }
constexpr uint32_t GetVRegSize() { return standin::REPEAT_BYTES; }

}  // namespace Ops::Base
