// The name under which tests know the reader of a platform's JSON.
#pragma once

using namespace std;

// A template, so that a test's own function of this name is preferred.
template <class... Sections>
void GetPlatFormInfos(const char* json, Sections&... sections) {
    standin::tests::read_hardware_info(json, sections...);
}

std::string GetExeDirPath();
