// Joins strided rows into as few as it can, and sums up their union.
#include "byte_set.h"

#include <algorithm>
#include <queue>
#include <tuple>

namespace standin {
namespace {

// Rows that touch are one row.
Rows simplified(Rows rows) {
    return rows.count == 1 || rows.stride <= rows.length ? Rows{rows.span()} : rows;
}

}  // namespace

// Extends `part` sideways or downwards, if that gives just the union of the two.
bool ByteSet::absorbs(Part& part, const Part& next) {
    Rows& rows = part.rows;
    const int64_t distance = next.begin - part.begin;
    if (distance < 0) return false;
    if (rows.count == next.rows.count && rows.stride == next.rows.stride &&
        distance <= rows.length) {
        rows.length = std::max(rows.length, distance + next.rows.length);
        rows = simplified(rows);
        return true;
    }
    const int64_t stride = rows.count > 1 ? rows.stride : next.rows.stride;
    if (rows.length == next.rows.length && distance == rows.count * stride &&
        (next.rows.count == 1 || next.rows.stride == stride)) {
        rows = {rows.length, rows.count + next.rows.count, stride};
        return true;
    }
    return false;
}

void ByteSet::add(int64_t begin, Rows rows) {
    const Part part{begin, simplified(rows)};
    if (!parts_.empty() && absorbs(parts_.back(), part)) return;
    if (const size_t size = parts_.size(); size >= 2) {
        // Three equal rows at equal distances start a stride.
        Part &first = parts_[size - 2], &second = parts_[size - 1];
        const int64_t stride = begin - second.begin, length = part.rows.length;
        if (first.rows.count + second.rows.count + part.rows.count == 3 && stride > length &&
            first.rows.length == length && second.rows.length == length &&
            second.begin - first.begin == stride) {
            first.rows = {length, 3, stride};
            parts_.pop_back();
            return;
        }
        if (absorbs(first, second)) parts_.pop_back();
    }
    parts_.push_back(part);
}

void ByteSet::add(const ByteSet& other, int64_t shift) {
    for (const Part& part : other.parts_) parts_.push_back({part.begin + shift, part.rows});
}

std::optional<int64_t> ByteSet::shift_to(const ByteSet& other) const {
    const int64_t shift = empty() || other.empty() ? 0 : other.parts_[0].begin - parts_[0].begin;
    const auto matches = [shift](const Part& a, const Part& b) {
        return a.begin + shift == b.begin && a.rows.length == b.rows.length &&
               a.rows.count == b.rows.count && a.rows.stride == b.rows.stride;
    };
    const auto &mine = parts_, &theirs = other.parts_;
    if (!std::equal(mine.begin(), mine.end(), theirs.begin(), theirs.end(), matches)) return {};
    return shift;
}

// Returns whether any parts were joined.
bool ByteSet::coalesce() {
    std::sort(parts_.begin(), parts_.end(), [](const Part& a, const Part& b) {
        return std::tie(a.rows.stride, a.begin) < std::tie(b.rows.stride, b.begin);
    });
    size_t kept = 0;
    for (const Part& part : parts_) {
        if (!kept || !absorbs(parts_[kept - 1], part)) parts_[kept++] = part;
    }
    const bool has_joined = kept < parts_.size();
    parts_.resize(kept);
    return has_joined;
}

ByteSet::Summary ByteSet::summary(int64_t size) {
    while (coalesce()) continue;

    const auto later = [](const Part& a, const Part& b) { return a.begin > b.begin; };
    std::priority_queue<Part, std::vector<Part>, decltype(later)> rest(later, parts_);
    Summary summary{0, 0};
    for (int64_t done = 0; !rest.empty();) {
        const Part part = rest.top();
        rest.pop();
        const int64_t begin = std::max(part.begin, done);
        const int64_t end = std::min(part.begin + part.rows.length, size);
        if (begin < end) {
            summary.bytes += end - begin;
            // Where two runs touch, their terms cancel.
            summary.digest += mixed(mixed(1, end), 0) - mixed(mixed(1, begin), 0);
            done = end;
        }
        if (const auto [length, count, stride] = part.rows; count > 1 && end < size) {
            rest.push({part.begin + stride, {length, count - 1, stride}});
        }
    }
    return summary;
}

}  // namespace standin
