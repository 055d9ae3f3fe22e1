// An aclnn operator as a kernel that the device can run and time.
//
// A launcher declares its two entry points itself: where a package keeps its headers, if it has
// any, differs by repository and version.
#pragma once

#include "harness.h"

namespace harness {

using AclnnLaunch = aclnnStatus(void*, uint64_t, aclOpExecutor*, aclrtStream);

// `plan` is the GetWorkspaceSize call. A launch uses up its executor, so each gets a new one.
template <class Plan>
class Aclnn {
  public:
    Aclnn(const char* name, AclnnLaunch* launch, Plan plan)
        : name_(name), launch_(launch), plan_(plan) {
        require_candidates_entry(launch, name);
    }

    void prepare() {
        check(plan_(&bytes_, &executor_), (std::string(name_) + "GetWorkspaceSize").c_str());
        if (planned_ && bytes_ > workspace_.bytes()) fail("%s's workspace grew", name_);
        if (planned_) return;
        workspace_.allocate(bytes_, NOT_A_NUMBER);
        planned_ = true;
    }

    void launch(aclrtStream stream) {
        check(launch_(workspace_.data(), bytes_, executor_, stream), name_);
        if (!launched_) require_candidates_tiling({"opmaster", "optiling", "ophost"});
        launched_ = true;
    }

  private:
    const char* name_;
    AclnnLaunch* launch_;
    Plan plan_;
    Buffer workspace_;
    uint64_t bytes_ = 0;
    aclOpExecutor* executor_ = nullptr;
    bool planned_ = false, launched_ = false;
};

}  // namespace harness
