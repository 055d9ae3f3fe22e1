// The few calls of the runtime that host code makes. With no device, each fails by name.
#pragma once

#include <cstdint>

using aclError = int;
constexpr aclError ACL_SUCCESS = 0;

extern "C" {
aclError aclsysGetVersionNum(char* package, int32_t* version);
aclError aclsysGetVersionStr(char* package, char* version);
aclError aclrtGetDevice(int32_t* device);
const char* aclrtGetSocName();
}
