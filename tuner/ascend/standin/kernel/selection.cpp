// Whether CANN builds a kernel for a tiling key: ASCENDC_TPL_SEL lists the combinations.
//
// Its text is `{[name, form, numbers...], ...}, ...`. Only plain numbers rule anything out.
#include <algorithm>
#include <map>
#include <sstream>
#include <string_view>
#include <vector>

#include "core.h"
#include "template_arguments.h"

namespace standin {
namespace {

const char* selected_combinations;

std::map<std::string, int64_t>& key_arguments() {
    static std::map<std::string, int64_t> arguments;
    return arguments;
}

// Each part of `text` that lies between these brackets.
std::vector<std::string_view> bracketed(std::string_view text, char open, char close) {
    std::vector<std::string_view> parts;
    for (size_t at = text.find(open); at != text.npos; at = text.find(open, at + 1)) {
        parts.push_back(text.substr(at + 1, text.find(close, at) - at - 1));
    }
    return parts;
}

bool admits(std::string_view choice) {
    std::string words(choice), name, word;
    std::replace(words.begin(), words.end(), ',', ' ');
    std::istringstream stream(words);
    stream >> name;
    std::vector<int64_t> numbers;
    while (stream >> word) {
        char* end;
        numbers.push_back(strtoll(word.c_str(), &end, 0));
        if (!isdigit(word[0]) || end[strspn(end, "uUlL")]) return true;
    }
    const auto argument = key_arguments().find(name);
    if (argument == key_arguments().end() || numbers.size() < 2) return true;
    const int64_t value = argument->second;
    auto next = numbers.begin() + 1;
    for (int64_t ranges = numbers[0] == ASCENDC_TPL_UI_LIST ? 0 : *next++;
         ranges > 0 && numbers.end() - next >= 2; --ranges, next += 2) {
        if (next[0] <= value && value <= next[1]) return true;
    }
    return std::find(next, numbers.end(), value) != numbers.end();
}

bool is_selected() {
    const auto combinations = bracketed(selected_combinations, '{', '}');
    return combinations.empty() ||
           std::any_of(combinations.begin(), combinations.end(), [](std::string_view each) {
               const auto choices = bracketed(each, '[', ']');
               return std::all_of(choices.begin(), choices.end(), admits);
           });
}

}  // namespace

bool declare_arguments(uint64_t key, std::initializer_list<KeyField> fields) {
    int index = 0;
    for (const KeyField& field : fields) {
        key_arguments()[field.name] = decode_key(key, index++, fields);
    }
    return true;
}

bool declare_selection(const char* combinations) {
    selected_combinations = combinations;
    return true;
}

void check_selection() {
    static const bool is_built = !selected_combinations || is_selected();
    if (is_built) return;
    violate(Limit::limit, "ASCENDC_TPL_SEL", 0, false,
            "no kernel is built for its tiling key, as ASCENDC_TPL_SEL leaves that out");
}

}  // namespace standin
