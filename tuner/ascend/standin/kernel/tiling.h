// How a kernel gets its tiling data and tests its key. The generated unit defines
// TILING_KEY_VAR, and StandinTilingData if the host has registered a type for that key.
#pragma once

#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...)

#define REGISTER_TILING_DEFAULT(Type) using StandinTilingData = Type;
#define REGISTER_TILING_FOR_TILINGKEY(condition, Type)
#define REGISTER_NONE_TILING

#define STANDIN_COPY_OF(Type, name, address) \
    Type name;                               \
    __builtin_memcpy((void*)&name, (const void*)(address), sizeof name);

#define GET_TILING_DATA_WITH_STRUCT(Type, name, address) STANDIN_COPY_OF(Type, name, address)
#define GET_TILING_DATA(name, address) STANDIN_COPY_OF(StandinTilingData, name, address)
#define GET_TILING_DATA_MEMBER(Type, member, name, address) \
    STANDIN_COPY_OF(decltype(((Type*)0)->member), name, &((const Type*)(address))->member)

#define __tiling_data_ptr__ const
#define GET_TILING_DATA_PTR_WITH_STRUCT(Type, name, address) \
    const Type* name = (const Type*)(address);
#define COPY_TILING_WITH_STRUCT(Type, address, name) const Type* name = (const Type*)(address);
#define COPY_TILING_WITH_ARRAY(Type, length, address, name) \
    const Type(*name)[length] = (const Type(*)[length])(address);
