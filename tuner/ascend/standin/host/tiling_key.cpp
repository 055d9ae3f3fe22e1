// Packs a tiling key.
#include "tiling_key.h"

#include <cinttypes>
#include <optional>

#include "logging.h"

namespace standin {
namespace {

std::optional<uint64_t> place_of(uint64_t value, std::initializer_list<KeyValue> declared) {
    const KeyValue* word = declared.begin();
    const uint64_t form = word++->value;
    uint64_t place = 0;
    if (form != ASCENDC_TPL_UI_LIST && word != declared.end()) {
        for (uint64_t left = word++->value; left > 0 && declared.end() - word >= 2; --left) {
            const uint64_t first = word++->value;
            const uint64_t last = word++->value;
            if (first <= value && value <= last) return place + value - first;
            place += last - first + 1;
        }
    }
    for (; form != ASCENDC_TPL_UI_RANGE && word != declared.end(); ++word, ++place) {
        if (word->value == value) return place;
    }
    return std::nullopt;
}

}  // namespace

uint64_t tiling_key(std::initializer_list<KeyArgument> arguments,
                    std::initializer_list<KeyValue> values) {
    uint64_t key = 0;
    unsigned bits = 0;
    const KeyValue* given = values.begin();
    for (const KeyArgument& argument : arguments) {
        if (given == values.end()) break;
        const uint64_t value = given++->value;
        const auto code = argument.declared.size() ? place_of(value, argument.declared) : value;
        if (!code) {
            log_error("%" PRIu64 " is not a declared value of %s", value, argument.name);
            return kInvalidTilingKey;
        }
        if (bits + argument.bits > 64) {
            log_error("the tiling key has no room for %s", argument.name);
            return kInvalidTilingKey;
        }
        key |= *code << bits;
        bits += argument.bits;
    }
    return key;
}

}  // namespace standin
