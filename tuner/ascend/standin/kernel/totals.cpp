// Runs the first cores of a launch, and finds the runs of like cores in the rest by bisection.
#include "totals.h"

#include <algorithm>
#include <cinttypes>
#include <map>

#include "launch.h"
#include "regions.h"

namespace standin {
namespace {

// A launch of up to this many steps, about a millisecond's worth, runs every core.
constexpr int64_t FEW_STEPS = 30000;

constexpr int64_t Counters::*FIELDS[] = {
    &Counters::bytes,        &Counters::written_bytes, &Counters::atomic_bytes,
    &Counters::transfers,    &Counters::scalar_reads,  &Counters::single_buffered_bytes,
    &Counters::barriers,     &Counters::syncs,         &Counters::vector_calls,
    &Counters::light_bytes,  &Counters::heavy_bytes,   &Counters::scalar_accesses,
};

bool is_alike(const Share& a, const Share& b) {
    return a.core.counters == b.core.counters && a.core.accesses == b.core.accesses &&
           a.ub_bytes == b.ub_bytes;
}

class Cores {
public:
    explicit Cores(const Arguments& arguments) : arguments_(arguments) {
        totals_.written.resize(regions.all.size());
    }

    Totals total() {
        // The first core tells how many there are, as the kernel itself declares its type.
        int64_t index = 0;
        for (int64_t steps = 0; index < launch.cores() && (steps < FEW_STEPS || index < 2);) {
            steps += share(index++).core.steps() + 1;
        }
        if (const int64_t last = launch.cores() - 1; index <= last) {
            share(last);  // it mostly has a tail, so a run ends before it
            share(last - 1);
            cover(index - 1, last - 1);
        }
        check_syncs();
        return std::move(totals_);
    }

private:
    const Share& share(int64_t index) {
        if (auto known = shares_.find(index); known != shares_.end()) return known->second;
        Share ran = run_share(arguments_, index);
        // Of long shares that read as many values, one is tried with other data for all.
        const auto stands_for_it = [&](const Share* other) {
            const bool are_long = std::min(ran.core.steps(), other->core.steps()) > FEW_STEPS;
            return other->core.made_up == ran.core.made_up && (are_long || is_alike(*other, ran));
        };
        const bool is_new = std::none_of(tried_.begin(), tried_.end(), stands_for_it);
        const Share& kept = shares_[index] = std::move(ran);
        if (is_new) {
            require_independence(arguments_, kept);
            tried_.push_back(&kept);
        }
        add(kept, std::vector<int64_t>(kept.written.size()), 0);
        return kept;
    }

    // Adds a share whose writes lie `times` the `shifts` further on.
    void add(const Share& share, const std::vector<int64_t>& shifts, int64_t times) {
        for (auto field : FIELDS) {
            totals_.sum.*field += share.core.counters.*field;
            totals_.most.*field = std::max(totals_.most.*field, share.core.counters.*field);
        }
        totals_.ub_bytes = std::max(totals_.ub_bytes, share.ub_bytes);
        if (share.queue_depths.size() > totals_.queue_depths.size()) {
            totals_.queue_depths = share.queue_depths;
        }
        for (size_t n = 0; n < shifts.size(); ++n) {
            totals_.written[n].add(share.written[n], shifts[n] * times);
        }
    }

    // How far the writes of `to` lie from those of `from` for each core between, if it repeats it.
    std::optional<std::vector<int64_t>> shifts(int64_t from, int64_t to) {
        const Share &a = share(from), &b = share(to);
        if (!is_alike(a, b)) return {};
        std::vector<int64_t> shifts;
        for (size_t n = 0; n < a.written.size(); ++n) {
            const std::optional<int64_t> shift = a.written[n].shift_to(b.written[n]);
            if (!shift || *shift % (to - from)) return {};
            shifts.push_back(*shift / (to - from));
        }
        return shifts;
    }

    // Adds the cores between two that have run.
    void cover(int64_t first, int64_t last) {
        if (last - first < 2) return;
        const int64_t middle = (first + last) / 2;
        share(middle);
        const auto each = shifts(first, last);
        if (each && shifts(first, middle) == each && shifts(first, first + 1) == each) {
            for (int64_t index = first + 1; index < last; ++index) {
                if (!shares_.count(index)) add(share(first), *each, index - first);
            }
        } else {
            cover(first, middle);
            cover(middle, last);
        }
    }

    void check_syncs() const {
        int64_t fewest = INT64_MAX, most = 0;
        for (const auto& [index, share] : shares_) {
            fewest = std::min(fewest, share.core.full_syncs);
            most = std::max(most, share.core.full_syncs);
        }
        if (fewest < most) {
            violate(Limit::queue, "SyncAll", 0, false,
                    "one core calls SyncAll %" PRId64 " times and another %" PRId64
                    ", so it hangs", most, fewest);
        }
    }

    const Arguments& arguments_;
    std::map<int64_t, Share> shares_;  // those that were run
    std::vector<const Share*> tried_;  // with other data
    Totals totals_;
};

}  // namespace

Totals run_launch(const Arguments& arguments) { return Cores(arguments).total(); }

}  // namespace standin
